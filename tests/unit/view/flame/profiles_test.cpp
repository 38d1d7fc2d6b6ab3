#include <random>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/profile/summary.hpp"
#include "base/text.hpp"
#include "view/flame/flame_layout.hpp"
#include "view/flame/flame_svg.hpp"
#include "view/flame/stack_lists.hpp"
#include "view/text/profile/profile_text.hpp"

namespace ranktop {
namespace {

/// Functions whose names start with `lib` are of an installed package.
Stack stack_of(std::string_view functions, int line = 1) {
    std::vector<FrameRef> frames;
    for (const auto name : split_words(functions)) {
        frames.emplace_back(Frame{.function = std::string(name),
                                  .file = name.starts_with("lib") ? "/env/site-packages/lib/a.py" : "/job.py",
                                  .line = line});
    }
    return Stack(std::move(frames));
}

std::mt19937 seeded(unsigned seed) {
    return std::mt19937(seed);
}

void add(Profile& profile, int rank, const Stack& stack, std::uint64_t samples) {
    add_batch(
        profile, rank,
        {.tally = {.taken = samples}, .threads = {{.main = true, .counts = {{stack, samples, samples}}}}}, 0);
}

std::vector<std::string> differences(const Profile& profile) {
    std::vector<std::string> found;
    for (const auto& one : summarize_profile(profile, 10).differences)
        found.push_back(one.function.function + " " + one.high.to_string());
    std::ranges::sort(found);
    return found;
}

TEST(Differences, AChainOfCallsIsNamedByTheUsersInnermostFunction) {
    Profile profile;
    for (int rank = 0; rank < 4; ++rank) {
        add(profile, rank, stack_of("main step load read lib_open lib_io"), rank == 2 ? 400 : 100);
        add(profile, rank, stack_of("main step decode"), rank == 2 ? 400 : 100);
        add(profile, rank, stack_of("main step lib_reduce lib_poll"), rank == 2 ? 200 : 800);
    }
    EXPECT_EQ(differences(profile), (std::vector<std::string>{"decode 2", "lib_reduce 0-1,3", "read 2"}));
}

TEST(Differences, ChanceAloneGivesNone) {
    Profile profile;
    auto random = seeded(1);
    std::vector<Stack> stacks;
    stacks.reserve(10);
    for (int i = 0; i < 10; ++i) stacks.push_back(stack_of("main f" + std::to_string(i)));
    for (int sample = 0; sample < 64 * 500; ++sample)
        add(profile, sample % 64, stacks[random() % stacks.size()], 1);
    EXPECT_EQ(differences(profile), std::vector<std::string>{});
}

TEST(Differences, ARankWithFewSamplesIsNotTakenForAnOddOne) {
    Profile profile;
    for (int rank = 0; rank < 8; ++rank) {
        add(profile, rank, stack_of("main a"), 1000);
        add(profile, rank, stack_of("main b"), 1000);
    }
    add(profile, 8, stack_of("main a"), 2);
    EXPECT_EQ(differences(profile), std::vector<std::string>{});
}

TEST(Waiting, ACallOfMpi4pyIsKnownByItsLineAndManyRanksAreShownByTheirEnds) {
    Profile profile;
    profile.sources = std::make_shared<SourceLines>(SourceLines{{{"/job.py", 2}, {"comm.Allreduce(a, b)"}}});
    for (int rank = 0; rank < 100; ++rank) {
        add(profile, rank, stack_of("main", 1), 100 - rank);
        add(profile, rank, stack_of("main", 2), rank);
    }
    const auto summary = summarize_profile(profile, 10);
    EXPECT_EQ(summary.waiting.at(25).share, 0.25);
    EXPECT_EQ(summary.waiting.at(25).call, "MPI_Allreduce");
    EXPECT_TRUE(profile_text(profile, summary, {}).contains("88 more, from 6.0% to 93.0%"));
}

TEST(Waiting, TheTextSaysWhenPythonFramesMayHideSome) {
    Profile profile;
    const Stack backward(
        {FrameRef({.function = "backward", .file = "/env/site-packages/torch/autograd/graph.py"})});
    for (const int rank : {0, 1}) add(profile, rank, backward, 10);
    for (const bool native : {false, true}) {
        profile.plan.native = native;
        EXPECT_EQ(profile_text(profile, summarize_profile(profile, 1), {}).contains("--native"), !native);
    }
}

TEST(Folded, LinesAreKeptApartOrMerged) {
    Profile profile;
    add(profile, 0, stack_of("main f", 1), 2);
    add(profile, 1, stack_of("main f", 2), 3);
    EXPECT_EQ(folded_stacks(profile, Detail::lines),
              "main (job.py:1);f (job.py:1) 2\nmain (job.py:2);f (job.py:2) 3\n");
    EXPECT_EQ(folded_stacks(profile, Detail::functions), "main (job.py);f (job.py) 5\n");
}

TEST(FlameGraph, AVeryDeepOrWideOneIsCutAndSaysSo) {
    Profile profile;
    add(profile, 0, Stack(std::vector(50'000, FrameRef({.function = "recurse"}))), 10);
    for (int i = 0; i < 30'000; ++i) add(profile, 0, stack_of("f" + std::to_string(i)), 1 + i % 2);
    const Sites sites(profile, Detail::lines);
    const auto layout = lay_out_flames(call_tree(profile, sites, {}), sites, false);
    EXPECT_EQ(layout.rows, 2000);
    EXPECT_EQ(layout.boxes.size(), 2000U + 15'000);
    EXPECT_TRUE(flame_svg(profile).contains("are not drawn"));
}

TEST(FlameGraph, AnEmptyProfileHasOne) {
    EXPECT_TRUE(flame_svg({}).contains("There are no samples."));
}

TEST(Timeline, StaysWithinItsCapacityAndKeepsTheShares) {
    Timeline timeline(2000);
    auto random = seeded(1);
    std::int64_t time = 0;
    for (int i = 0; i < 200'000; ++i) {
        const StackId stack = i % 2;
        const auto start =
            std::exchange(time, time + 1 + static_cast<int>(random() % (stack == 0 ? 100 : 300)));
        timeline.add({}, "", {start, time, stack});
    }
    const auto& spans = timeline.tracks().at({}).spans;
    std::int64_t in_first = 0;
    for (const auto& span : spans) in_first += span.stack == 0 ? span.end - span.start : 0;
    EXPECT_LE(spans.size(), 2000U);
    EXPECT_NEAR(share_of(in_first, time), 0.25, 0.03);
}

TEST(Timeline, SpansNeverOverlapWhateverComes) {
    EXPECT_TRUE(rc::check([](const std::vector<std::tuple<std::int64_t, std::int64_t, bool>>& added) {
        Timeline timeline;
        timeline.add({}, "", {0, 1, 0});
        for (const auto& [start, end, stack] : added) timeline.add({}, "", {start, end, stack});
        std::int64_t until = 0;
        for (const auto& span : timeline.tracks().at({}).spans) {
            RC_ASSERT(until <= span.start && span.start < span.end);
            until = span.end;
        }
    }));
}

}  // namespace
}  // namespace ranktop
