#include "wire/codec.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/text.hpp"
#include "model/comm.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"
#include "wire/lines.hpp"
#include "wire/packing.hpp"

namespace ranktop::wire {
namespace {

Stack stack_ending_at(int line, const std::string& function = "step") {
    std::vector<FrameRef> frames;
    for (int depth = 1; depth < 40; ++depth)
        frames.emplace_back(Frame{.function = "layer", .file = "/app/model.py", .line = depth});
    frames.emplace_back(Frame{.function = function, .file = "/app/train.py", .line = line});
    return Stack(std::move(frames));
}

Reply reply_of(const std::vector<Stack>& stacks) {
    Reply reply{.sequence = 1,
                .sightings = {{.keys = {"key"}, .size = 8, .ranks = {{unnumbered_rank, 100}}}}};
    for (const auto& stack : stacks) {
        const int pid = 100 + static_cast<int>(reply.samples.size());
        const Process process{.pid = pid,
                              .state = State::sleeping,
                              .command = "python train.py",
                              .threads = {{.tid = pid, .main = true, .gil = false, .stack = stack}},
                              .children = {{.state = State::zombie, .error = Error{"gone", "", ESRCH}}}};
        reply.samples.push_back({pid, std::make_shared<const Process>(process)});
    }
    return reply;
}

Reply evidence_at(int step, int ranks) {
    auto reply = reply_of(std::vector(ranks, stack_ending_at(step, "with_native_frames")));
    const auto count = static_cast<std::uint64_t>(step);
    for (auto& sample : reply.samples) {
        auto process = *sample.process;
        std::vector<Variable> variables{
            {0, Scope::module, "pid", "int", std::to_string(sample.pid), sample.pid},
            {1, Scope::local, "step", "int", std::to_string(step), step}};
        for (int i = 0; i < 20 + step % 2; ++i)
            variables.push_back({2 + i / 15, Scope::local, "v" + std::to_string(i), "Net", "<Net>"});
        process.threads.front().variables = variables;
        if (step < 900) process.threads.front().wait = Wait{.kind = Wait::Kind::sleep, .seconds = step};
        if (step == 2) process.raised = Raised{"KeyError", "3", stack_ending_at(3)};
        sample.process = std::make_shared<const Process>(std::move(process));
        sample.usage =
            std::make_shared<const Usage>(Usage{.at_ms = count << 54,
                                                .gpus = {{"GPU-1", 0.5 * step, count}},
                                                .processes = {{.pid = sample.pid, .threads = {{1, count}}}}});
        sample.comm = std::make_shared<const Comm>(Comm{.groups = {{.name = "0", .finished = count}}});
    }
    reply.gpus = std::make_shared<const HostGpus>(HostGpus{.gpus = {{.id = "GPU-1", .percent = step}}});
    return reply;
}

template <typename Value>
bool same(const std::shared_ptr<const Value>& a, const std::shared_ptr<const Value>& b) {
    return a && b ? *a == *b : a == b;
}

bool same(const Reply& a, const Reply& b) {
    return a.sightings == b.sightings && a.new_sources == b.new_sources && same(a.gpus, b.gpus) &&
           std::ranges::equal(a.samples, b.samples, [](const RankSample& x, const RankSample& y) {
               return x.pid == y.pid && same(x.process, y.process) && same(x.usage, y.usage) &&
                      same(x.comm, y.comm);
           });
}

TEST(Codec, AnyRunOfRepliesArrivesUnchanged) {
    EXPECT_TRUE(rc::check([] {
        ReplyEncoder encoder;
        ReplyDecoder decoder;
        const auto name = *rc::gen::arbitrary<std::string>();
        for (int round = 0; round < 3; ++round) {
            std::vector<Stack> stacks;
            for (const int line :
                 *rc::gen::resize(4, rc::gen::container<std::vector<int>>(rc::gen::element(-1, 0, 7)))) {
                stacks.push_back(line == 0 ? Stack() : stack_ending_at(line, name));
            }
            auto reply = reply_of(stacks);
            reply.new_sources = {{{name, round}, {name, true}}};
            RC_ASSERT(decoder.decode(encoder.encode(reply)).has_value());
            RC_ASSERT(same(decoder.last(), reply));
        }
    }));
}

TEST(Codec, AnUnchangedHostCostsAFewBytes) {
    ReplyEncoder encoder;
    const std::vector stacks(8, stack_ending_at(5));
    EXPECT_LT(encoder.encode(reply_of(stacks)).size(), 1000U);
    EXPECT_LT(to_lines(encoder.encode(reply_of(stacks))).size(), 30U);
}

TEST(Codec, BothEndsForgetTogetherWhenStringsKeepChanging) {
    ReplyEncoder encoder;
    ReplyDecoder decoder;
    int times_spelt_out = 0;
    for (int round = 0; round < 100; ++round) {
        auto reply = reply_of({stack_ending_at(round)});
        reply.sightings.front().commands = {std::string(100'000, 'f') + std::to_string(round)};
        const auto bytes = encoder.encode(reply);
        times_spelt_out += bytes.contains("/app/train.py") ? 1 : 0;
        ASSERT_TRUE(decoder.decode(bytes));
        ASSERT_TRUE(same(decoder.last(), reply));
    }
    EXPECT_EQ(times_spelt_out, 3);
}

TEST(Codec, FramesAndStacksThatAreOutOfUseMakeRoom) {
    ReplyEncoder encoder;
    ReplyDecoder decoder;
    ASSERT_TRUE(decoder.decode(encoder.encode(reply_of({stack_ending_at(1, "early")}))));
    for (int line = 2; line < 2500; ++line) {
        const auto reply = reply_of({stack_ending_at(line)});
        const auto bytes = encoder.encode(reply);
        ASSERT_FALSE(bytes.contains("layer") && line < 1000) << line;
        ASSERT_TRUE(decoder.decode(bytes));
        ASSERT_TRUE(same(decoder.last(), reply));
    }
    EXPECT_TRUE(encoder.encode(reply_of({stack_ending_at(1, "early")})).contains("early"));
}

TEST(Codec, LooksWithAndWithoutEvidenceArriveUnchangedInAnyOrder) {
    EXPECT_TRUE(rc::check([] {
        ReplyEncoder encoder;
        ReplyDecoder decoder;
        std::vector<std::pair<Reply, Reply>> held;
        for (int round = 0; round < 8; ++round) {
            const int step = *rc::gen::element(1, 1, 2, 900);
            const auto ranks = *rc::gen::element(2, 2, 2, 0, 3);
            const auto reply = *rc::gen::arbitrary<bool>()
                                   ? evidence_at(step, ranks)
                                   : reply_of(std::vector(ranks, stack_ending_at(step)));
            RC_ASSERT(decoder.decode(encoder.encode(reply)).has_value());
            RC_ASSERT(same(decoder.last(), reply));
            // The decoder edits in place what nobody else holds.
            if (*rc::gen::arbitrary<bool>()) held.emplace_back(decoder.last(), reply);
        }
        for (const auto& [arrived, sent] : held) RC_ASSERT(same(arrived, sent));
    }));
}

TEST(Codec, AnUnchangedHostCostsAFewBytesThoughEvidenceComesAndGoes) {
    ReplyEncoder encoder;
    const auto plain = reply_of(std::vector(8, stack_ending_at(5)));
    for (const auto& reply : {plain, plain, evidence_at(1, 8)}) encoder.encode(reply);
    for (const auto& reply : {plain, evidence_at(1, 8), evidence_at(1, 8), plain})
        EXPECT_LT(to_lines(encoder.encode(reply)).size(), 40U);
}

TEST(Codec, HostsShareWhatTheyHaveAlike) {
    std::array<ReplyDecoder, 2> hosts;
    for (auto& host : hosts) ASSERT_TRUE(host.decode(ReplyEncoder().encode(evidence_at(1, 2))));
    const auto& one = hosts[0].last().samples.front();
    const auto& other = hosts[1].last().samples.back();
    const auto& thread = one.process->threads.front();
    EXPECT_EQ(thread.stack.identity(), other.process->threads.front().stack.identity());
    EXPECT_FALSE(thread.variables.rest().empty());
    EXPECT_EQ(thread.variables.rest().identity(), other.process->threads.front().variables.rest().identity());
    EXPECT_EQ(one.process->command.identity(), other.process->command.identity());
    EXPECT_EQ(one.comm, other.comm);
}

TEST(Packing, LosesNothingOfARank) {
    ReplyDecoder decoder;
    ASSERT_TRUE(decoder.decode(ReplyEncoder().encode(evidence_at(7, 8))));
    // Shared with many, a rank's own, and without evidence.
    auto samples = decoder.last().samples;
    samples.push_back(evidence_at(900, 1).samples.front());
    samples.insert(samples.begin() + 2, reply_of({Stack()}).samples.front());
    std::vector<Rank> ranks;
    for (const auto& sample : samples) {
        const auto number = static_cast<int>(ranks.size()) * 1000;
        ranks.push_back({number, "n" + std::to_string(number), sample.process, Duration(number), sample.usage,
                         sample.comm});
    }
    const auto packed = pack(ranks);
    ASSERT_EQ(packed->size(), ranks.size());
    Rank rank;
    for (std::size_t index = 0; const auto& [number, host, process, still_for, usage, comm] : ranks) {
        EXPECT_EQ(packed->number_at(index), number);
        packed->unpack(index++, rank);
        EXPECT_EQ(std::tie(rank.number, rank.host, rank.still_for), std::tie(number, host, still_for));
        EXPECT_TRUE(same(rank.process, process) && same(rank.usage, usage) && same(rank.comm, comm))
            << number;
    }
}

TEST(Codec, ACutMessageIsRefusedAndAChangedOneDoesNoHarm) {
    const auto whole = ReplyEncoder().encode(evidence_at(2, 2));
    for (std::size_t size = 0; size < whole.size(); ++size)
        ASSERT_FALSE(ReplyDecoder().decode(whole.substr(0, size))) << size;
    EXPECT_TRUE(rc::check([&] {
        auto bytes = whole;
        for (int i = 0; i < 3; ++i)
            bytes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size()))] =
                *rc::gen::arbitrary<char>();
        ReplyDecoder decoder;
        if (!decoder.decode(bytes)) return;
        for (const auto& sample : decoder.last().samples)
            RC_ASSERT(sample.process->state <= State::unreachable);
    }));
}

TEST(Codec, RequestsArriveUnchanged) {
    const Request request{
        .sequence = 1ULL << 40, .keys = {"a", "a"}, .pids = {7}, .ranks = {{0, 3}}, .may_stop = false};
    EXPECT_EQ(decode_request(encode(request)).value(), request);
}

TEST(Lines, MessagesSurviveNoiseLabelsAndAnyChunking) {
    EXPECT_TRUE(rc::check([] {
        const auto message = *rc::gen::scale(30, rc::gen::arbitrary<std::string>());
        std::string stream = "Welcome\nquota: 93%";
        const auto lines = to_lines(message);
        for (const auto line : split_words(lines, "\n")) {
            RC_ASSERT(line.size() + std::string_view("99999: \n").size() <= 1000U);
            stream.append("12: ").append(line).append("\r\nnoise\n");
        }
        LineSplitter splitter;
        MessageJoiner joiner;
        std::vector<std::string> received;
        const auto chunk = *rc::gen::inRange<std::size_t>(1, 2000);
        for (std::size_t at = 0; at < stream.size(); at += chunk) {
            splitter.feed(std::string_view(stream).substr(at, chunk), [&](std::string_view line) {
                if (const auto joined = joiner.add(line).value()) received.push_back(*joined);
            });
        }
        RC_ASSERT(received == std::vector{message});
    }));
}

}  // namespace
}  // namespace ranktop::wire
