#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "sample_job.hpp"
#include "target.hpp"
#include "wire/codec.hpp"
#include "wire/lines.hpp"
#include "wire/probe_codec.hpp"
#include "wire/profile_codec.hpp"

namespace ranktop::fuzz {
namespace {

using namespace wire;

/// Stands between the messages of a stream. No number that we write is this long.
constexpr std::string_view divider = "\xfe\xfe\xfe\xfe\xfe\xfe\xfe\xfe\xfe\xfe";

std::string_view take_message(std::string_view& stream) {
    const auto message = stream.substr(0, stream.find(divider));
    stream.remove_prefix(std::min(message.size() + divider.size(), stream.size()));
    return message;
}

template <auto Decode>
bool alone(std::string_view bytes) {
    const auto message = Decode(bytes);
    if (!message) return false;
    const auto again = Decode(encode(*message));
    require(again && encode(*again) == encode(*message), "a message reads back as itself");
    return true;
}

/// Leaves out what holds real numbers, as NaN does not equal itself.
bool is_alike(const RankSample& left, const RankSample& right) {
    const auto stacks = [](const RankSample& sample) {
        return sample.process->threads | std::views::transform(&Thread::stack);
    };
    return left.pid == right.pid && std::ranges::equal(stacks(left), stacks(right)) &&
           (left.comm && right.comm ? *left.comm == *right.comm : left.comm == right.comm);
}

bool replies(std::string_view stream) {
    ReplyDecoder decoder;
    ReplyEncoder encoder;
    ReplyDecoder second;
    while (!stream.empty()) {
        if (!decoder.decode(take_message(stream))) return false;
        require(second.decode(encoder.encode(decoder.last())).has_value(), "what was decoded can be sent on");
        require(std::ranges::equal(second.last().samples, decoder.last().samples, is_alike),
                "changes add up");
    }
    return true;
}

bool batches(std::string_view stream) {
    BatchDecoder decoder;
    bool sound = true;
    while (!stream.empty()) {
        const auto batch = decoder.decode(take_message(stream));
        if (batch)
            require(BatchDecoder().decode(BatchEncoder().encode(*batch)) == *batch, "a batch reads back");
        sound = sound && batch;
    }
    return sound;
}

bool lines(std::string_view stream) {
    std::vector<std::string> messages;
    LineSplitter splitter;
    MessageJoiner joiner;
    const auto on_line = [&](std::string_view line) {
        if (notice_of(line)) return;
        if (const auto message = joiner.add(line); message && *message) messages.push_back(**message);
    };
    splitter.feed(stream.substr(0, stream.size() / 3), on_line);
    splitter.feed(stream.substr(stream.size() / 3), on_line);
    const bool has_message = !messages.empty();
    splitter = {};
    joiner = {};
    splitter.feed(to_lines(stream), on_line);
    require(!messages.empty() && messages.back() == stream, "any bytes survive as lines");
    return has_message;
}

Seeds reply_streams() {
    const Sighting sighting{.keys = {"key"},
                            .launcher = "srun",
                            .size = 3,
                            .started = 1.5,
                            .ranks = {{0, 100}},
                            .placement = {{1, "n2"}},
                            .leads = {.hosts = {"n2"}}};
    Seeds seeds;
    for (const auto trouble : {Trouble::everything, Trouble::lock, Trouble::message, Trouble::collective}) {
        ReplyEncoder encoder;
        std::vector<std::string> messages;
        for (int step = 0; step < 3; ++step) {
            const auto job = sample_job(step / 2, trouble);
            Reply reply{.sightings = {sighting}, .gpus = job.gpus.at("n1"), .probe = "order"};
            for (const auto& rank : job.ranks)
                reply.samples.push_back({100, rank.process, rank.usage, rank.comm});
            reply.new_sources.assign(job.sources->begin(), job.sources->end());
            messages.push_back(encoder.encode(reply));
        }
        seeds.push_back(join(messages, divider));
    }
    return seeds;
}

Seeds batch_streams() {
    const auto stack = made_up::stack("main step gemm@/lib/libblas.so:7");
    const ThreadBatch thread{7, "MainThread", true, {{stack, 3, 2}}, {{stack, 10, 20}}};
    const ProfileBatch batch{.sent_at_us = 30, .processes = {{7, 7, {3, 1, 1, 1}, Error{"gone"}, {thread}}}};
    BatchEncoder encoder;
    return {join(std::vector{encoder.encode(batch), encoder.encode(batch)}, divider)};
}

Seeds probe_answers() {
    const auto facts = Fact::record({{"gpus", Fact::list({"a", "b"})}, {"os", Fact::record({{"cores", 8}})}});
    return {encode(ProbeAnswer{facts, 1.5})};
}

const Target target{
    "wire",
    {{"replies", replies, reply_streams},
     {"batches", batches, batch_streams},
     {"lines", lines, [] { return Seeds{"Welcome\n@rt!no room\n" + to_lines(std::string(800, 'x'))}; }},
     {"request", alone<decode_request>,
      [] { return Seeds{encode(Request{.keys = {"a", "a"}, .pids = {7}, .ranks = {{0, 3}}})}; }},
     {"identity", alone<decode_identity>,
      [] { return Seeds{encode(HostIdentity{"n1", "boot", {"10.0.0.1"}})}; }},
     {"profile_order", alone<decode_profile_order>, [] { return Seeds{encode(ProfileOrder{.left_us = 5})}; }},
     {"probe_order", alone<decode_probe_order>,
      [] { return Seeds{encode(ProbeOrder{.python = "python3"})}; }},
     {"probe_answer", alone<decode_probe_answer>, probe_answers}}};

}  // namespace
}  // namespace ranktop::fuzz
