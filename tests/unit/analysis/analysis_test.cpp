#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/companions.hpp"
#include "analysis/folds.hpp"
#include "analysis/library_frames.hpp"
#include "analysis/made_up_jobs.hpp"
#include "analysis/stack_tree.hpp"

namespace ranktop {
namespace {

using Strings = std::vector<std::string>;

/// An odd group has a star after its ranks, and a hole has an x.
Strings labels(const std::vector<Group>& groups) {
    Strings found;
    for (const auto& group : groups)
        found.push_back(group.ranks.to_string() + (group.odd ? "*" : "") + (group.hole ? "x" : ""));
    return found;
}

/// Made of few frames, so that stacks often agree and repeat.
std::string any_stack() {
    const auto word = rc::gen::element<std::string>("a", "a", "b", "_c", "_d");
    return join(*rc::gen::nonEmpty(rc::gen::scale(0.3, rc::gen::container<Strings>(word))), " ");
}

std::string folded(std::string_view words, std::size_t begin = 0) {
    const auto stack = made_up::stack(words);
    Strings parts;
    for (const auto& stretch :
         fold_frames(stack, begin, stack.frames().size(), Folding::repeats_and_libraries)) {
        const auto size = std::to_string(stretch.end - stretch.begin);
        if (stretch.kind == Stretch::Kind::frame) {
            parts.push_back(stack.frames()[stretch.begin]->function);
        } else {
            parts.push_back((stretch.kind == Stretch::Kind::library ? "library:" : "repeats:") + size);
        }
    }
    return join(parts, " ");
}

TEST(Groups, LargestComesFirstAndTheFewAreOdd) {
    EXPECT_EQ(labels(group_ranks(made_up::hung_job())), (Strings{"0-36,38-63", "37*"}));
    EXPECT_EQ(labels(group_ranks(made_up::job({"a", "b", "b"}))), (Strings{"1-2", "0*"}));
}

TEST(Groups, NoneIsOddWithoutAMajority) {
    EXPECT_EQ(labels(group_ranks(made_up::job({"a", "b"}))), (Strings{"0", "1"}));
    EXPECT_EQ(labels(group_ranks(made_up::job({"a", "a", "b", "c", "d"}))), (Strings{"0-1", "2", "3", "4"}));
}

TEST(Groups, HolesAreGroupedByStateAndReason) {
    const auto snapshot = made_up::job(6, [](int rank) {
        auto process = rank == 0 ? made_up::process("a") : made_up::unreachable();
        if (rank == 4) process.state = State::missing;
        if (rank == 5) process.error.edit().cause = "refused";
        return process;
    });
    EXPECT_EQ(labels(group_ranks(snapshot)), (Strings{"1-3x", "0", "4x", "5x"}));
    EXPECT_EQ(labels(group_ranks_holes_last(snapshot)), (Strings{"0", "1-3x", "4x", "5x"}));
}

TEST(Groups, AHoleWithoutAnErrorTakesItsThreadsGap) {
    auto process = made_up::process("");
    process.threads[0].gap = "it kept changing";
    EXPECT_EQ(hole_of(process)->reason.cause, "it kept changing");
}

TEST(Groups, AGroupIsAsStillAsItsLatestMover) {
    auto snapshot = made_up::hung_job();
    snapshot.ranks[5].still_for = std::chrono::seconds(3);
    EXPECT_EQ(group_ranks(snapshot)[0].still_for, std::chrono::seconds(3));
}

TEST(StackTree, PartingsNameThoseWhoGoAnotherWay) {
    const auto snapshot = made_up::job({"m a x", "m a x", "m a y", "m b", "m a"});
    const auto groups = group_ranks(snapshot);
    const StackTree tree(groups);
    const auto partings = tree.partings(0, 3);
    ASSERT_EQ(partings.size(), 2);
    EXPECT_EQ(partings[0].depth, 1);
    EXPECT_EQ(partings[0].others.to_string(), "3");
    EXPECT_EQ(partings[1].depth, 2);
    EXPECT_EQ(partings[1].others.to_string(), "2,4");
    EXPECT_EQ(tree.partings(0, 1).at(0).depth, 2);
}

TEST(StackTree, AHoleDoesNotShortenWhatStacksShare) {
    const auto snapshot = made_up::job(
        3, [](int rank) { return rank == 1 ? made_up::unreachable() : made_up::process("a b"); });
    const auto groups = group_ranks(snapshot);
    const StackTree tree(groups);
    ASSERT_EQ(tree.branches().size(), 1);
    EXPECT_EQ(tree.branches()[0].end, 2);
    EXPECT_TRUE(tree.partings(1, 3).empty());
}

TEST(StackTree, TheBranchesOfARankSpellItsStack) {
    EXPECT_TRUE(rc::check([] {
        Strings stacks(*rc::gen::inRange(1, 12));
        for (auto& stack : stacks) stack = any_stack();
        const auto snapshot = made_up::job(stacks);
        const auto groups = group_ranks(snapshot);
        const StackTree tree(groups);
        for (const auto& rank : snapshot.ranks) {
            Strings spelled;
            for (const auto& branch : tree.branches()) {
                if (!branch.ranks.contains(rank.number)) continue;
                for (auto depth = branch.begin; depth < branch.end; ++depth) {
                    spelled.push_back(groups[branch.group].stack.frames()[depth]->function);
                }
            }
            RC_ASSERT(join(spelled, " ") == stacks[rank.number]);
        }
    }));
}

TEST(LibraryFrames, AreKnownByTheirPath) {
    const auto library = [](const char* file) {
        const Frame frame{.file = file};
        const auto found = library_of(frame);
        return found ? std::string(found->name).append(" ").append(found->path) : "user";
    };
    EXPECT_EQ(library("/e/lib/python3.9/site-packages/torch/nn/m.py"), "torch torch/nn/m.py");
    EXPECT_EQ(library("/usr/lib/python3/dist-packages/six.py"), "six six.py");
    EXPECT_EQ(library("/e/site-packages/apex-0.1.egg/apex/amp.py"), "apex apex/amp.py");
    EXPECT_EQ(library("/usr/lib64/python3.13t/queue.py"), "stdlib queue.py");
    EXPECT_EQ(library("<frozen runpy>"), "stdlib <frozen runpy>");
    EXPECT_EQ(library("/home/u/lib/python3-tools/run.py"), "user");
    EXPECT_EQ(library("<string>"), "user");
}

TEST(Folds, KeepTheCallIntoALibraryAndTheInnermostFrame) {
    EXPECT_EQ(folded("main _a _b step _call _c _d _wait"), "main library:2 step _call library:2 _wait");
    EXPECT_EQ(folded("main _a _b _c step", 1), "_a library:2 step");
    EXPECT_EQ(folded("_a _b _c _d"), "_a _b _c _d");
}

TEST(Folds, FindCycles) {
    EXPECT_EQ(folded("main a b a b a b a b a leaf"), "main a b repeats:6 a leaf");
    EXPECT_EQ(folded("a a a a a a"), "a repeats:4 a");
    EXPECT_EQ(folded("a a a leaf"), "a a a leaf");
}

TEST(Folds, CoverEveryFrameOnceAndRepeatsAreExact) {
    EXPECT_TRUE(rc::check([] {
        const auto stack = made_up::stack(any_stack());
        const auto frames = stack.frames();
        auto next = *rc::gen::inRange<std::size_t>(0, frames.size());
        for (const auto& stretch : fold_frames(stack, next, frames.size(), Folding::repeats_and_libraries)) {
            RC_ASSERT(stretch.begin == next);
            for (; next < stretch.end; ++next)
                RC_ASSERT(frames[next]->function == frames[next - stretch.period]->function);
        }
        RC_ASSERT(next == frames.size());
    }));
}

TEST(Companions, ThreadsAndChildrenAreGroupedAcrossRanks) {
    const auto snapshot = made_up::job(3, [](int rank) {
        auto process = made_up::process("main");
        process.threads.push_back({.name = "pin", .gil = rank == 2, .stack = made_up::stack("pin")});
        process.children = {made_up::process("worker"), made_up::process(rank == 1 ? "stuck" : "worker")};
        return process;
    });
    const auto group = group_ranks(snapshot).at(0);
    const auto threads = other_threads(processes_of(group));
    ASSERT_EQ(threads.size(), 1);
    EXPECT_EQ(threads[0].ranks.to_string(), "0-2");
    EXPECT_EQ(threads[0].ranks_with_gil.to_string(), "2");
    const auto children = child_groups(group);
    ASSERT_EQ(children.size(), 2);
    EXPECT_EQ(children[0].processes.size(), 5);
    EXPECT_EQ(children[1].ranks.to_string(), "1");
}

}  // namespace
}  // namespace ranktop
