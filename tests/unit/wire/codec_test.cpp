#include "wire/codec.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/text.hpp"
#include "wire/lines.hpp"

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

bool same(const Reply& a, const Reply& b) {
    return a.sightings == b.sightings && a.new_sources == b.new_sources &&
           std::ranges::equal(a.samples, b.samples, [](const RankSample& x, const RankSample& y) {
               return x.pid == y.pid && *x.process == *y.process;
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
    EXPECT_LT(encoder.encode(reply_of(stacks)).size(), 800U);
    EXPECT_LT(to_lines(encoder.encode(reply_of(stacks))).size(), 30U);
}

TEST(Codec, BothEndsForgetTogetherWhenStacksKeepChanging) {
    ReplyEncoder encoder;
    ReplyDecoder decoder;
    const std::string long_name(100'000, 'f');
    int times_spelt_out = 0;
    for (int line = 0; line < 100; ++line) {
        const auto reply = reply_of({stack_ending_at(line, long_name), stack_ending_at(0)});
        const auto bytes = encoder.encode(reply);
        times_spelt_out += bytes.contains(long_name) ? 1 : 0;
        ASSERT_TRUE(decoder.decode(bytes));
        ASSERT_TRUE(same(decoder.last(), reply));
    }
    EXPECT_EQ(times_spelt_out, 3);
}

TEST(Codec, ACutMessageIsRefusedAndAChangedOneDoesNoHarm) {
    const auto whole = ReplyEncoder().encode(reply_of({stack_ending_at(5)}));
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
