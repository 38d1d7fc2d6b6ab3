// The banner, the culprits among the groups, and the wait graph.

#include <ranges>

#include <rapidcheck.h>

#include "analysis/made_up_jobs.hpp"
#include "view/tui/viewer.hpp"
#include "view/tui/views/wait_graph.hpp"

namespace ranktop::tui {
namespace {

using namespace std::chrono_literals;
using Role = Finding::Role;

Finding finding(std::string_view ranks, Role role, std::string text,
                std::vector<std::size_t> waits_for = {}) {
    return {.ranks = *RankSet::parse(ranks),
            .role = role,
            .text = std::move(text),
            .waits_for = std::move(waits_for)};
}

Judgement blaming(std::string_view ranks) {
    return {std::make_shared<const Verdict>(
        Verdict{.kind = Verdict::Kind::hung,
                .certain = true,
                .culprits = *RankSet::parse(ranks),
                .summary = "nothing advanced in 3 s; rank 37 (n2, pid 137) holds up 63 ranks.",
                .findings = {finding(ranks, Role::culprit, "is blocked opening /data/shard-17"),
                             finding("0-36,38-63", Role::waiting, "wait in all_reduce number 1041", {0})},
                .evidence = {"no counter moved"},
                .next = "check /data on n2"})};
}

std::string graph_of(std::vector<Finding> findings, int width = 60) {
    return "\n" + text_of(wait_graph({.kind = Verdict::Kind::hung, .findings = std::move(findings)}, width,
                                     unicode_glyphs));
}

TEST(Banner, TheBannerObservesAndThenNamesTheCulprit) {
    Viewer viewer({.verdict = true}, made_up::hung_job(), {80, 22});
    EXPECT_TRUE(viewer.sees("OBSERVING"));
    viewer.screen.set_judgement(blaming("37"));
    EXPECT_EQ("\n" + viewer.text(), R"(
 ranktop  python train.py                                    ● updated just now
 64 ranks · 2 stacks · torchrun · 2 hosts · job 77
 0 ▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪■▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪ 63
 HUNG: nothing advanced in 3 s; rank 37 (n2, pid 137) holds up 63 ranks.
 ■ rank 37 is blocked opening /data/shard-17
╭─ ● 0-36,38-63 ──────────── 63 ranks ─╮╭─ ■ 37 ────────────────────── 1 rank ─╮
│ still 4m 12s · sleeping · n[1-2]     ││ culprit · still 4m 12s · sleeping ·… │
│ main                      train.py:4 ││ main                      train.py:4 │
│ train                     train.py:5 ││ train                     train.py:5 │
│ ╌╌ parts from 37 ╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌ ││ ╌╌ parts from 0-36,38-63 ╌╌╌╌╌╌╌╌╌╌╌ │
│ step                      train.py:4 ││ load_batch               train.py:10 │
│ _reduce                      nn.py:7 ││ └ data = open(path).read()           │
│ ▸ 2 frames in torch                  ││                                      │
│ _wait                        nn.py:5 ││                                      │
│                                      ││                                      │
│                                      ││                                      │
│                                      ││                                      │
│                                      ││                                      │
╰──────────────────────────────────────╯╰──────────────────────────────────────╯
 /job/train.py:10 in load_batch
 10 │ data = open(path).read()
 1 groups  2 tree  3 ranks  4 usage            w why  t threads  ? help  q quit
)");
}

TEST(Banner, TheBannerGivesItsAgeAndItsDoubt) {
    Viewer viewer({.verdict = true}, made_up::hung_job());
    auto judgement = blaming("37");
    viewer.screen.set_judgement(judgement);
    EXPECT_FALSE(viewer.sees("as of", 4s));
    EXPECT_TRUE(viewer.sees("as of 20s ago", 20s));
    judgement.in_doubt = true;
    viewer.screen.set_judgement(judgement);
    EXPECT_TRUE(viewer.sees("checking again"));
}

TEST(Banner, AKeyOrAClickShowsTheGraphAndTheEvidence) {
    Viewer viewer({.verdict = true}, made_up::hung_job());
    viewer.screen.set_judgement(blaming("37"));
    viewer.type(U"w");
    for (const auto* words : {"↓ wait for rank 37", "no counter moved", "check /data on n2"})
        EXPECT_TRUE(viewer.sees(words));
    viewer.type(U"w");
    EXPECT_FALSE(viewer.sees("no counter moved"));
    viewer.click_on("HUNG");
    EXPECT_TRUE(viewer.sees("no counter moved"));
}

TEST(Banner, ItCanBeTurnedOff) {
    Viewer viewer({.verdict = true}, made_up::hung_job());
    viewer.screen.set_judgement(blaming("37"));
    viewer.type(U"W");
    viewer.screen.set_judgement(blaming("37"));
    EXPECT_FALSE(viewer.screen.wishes().verdict);
    EXPECT_FALSE(viewer.sees("HUNG") || viewer.sees("culprit") || viewer.sees("OBSERVING"));
}

TEST(Banner, ACulpritComesIntoSightBesideTheLargestGroup) {
    Viewer viewer({.verdict = true}, made_up::job({"main a", "main a", "main a", "main bb", "main bb",
                                                   "main c", "main d", "main e"}));
    viewer.screen.set_judgement(blaming("7"));
    EXPECT_TRUE(viewer.sees("─ ● 0-2"));
    EXPECT_TRUE(viewer.sees("─ ■ 7"));
    EXPECT_EQ(viewer.selected(), "e");
    viewer.type(U"2");
    EXPECT_TRUE(viewer.sees("■ 7  1 rank · culprit"));
    viewer.type(U"3");
    EXPECT_TRUE(viewer.sees("■ rank 7"));
}

TEST(Banner, ACulpritWithTheStackOfOthersIsNamedInTheirGroup) {
    Viewer viewer({.verdict = true}, made_up::job({"main a", "main a", "main a"}));
    viewer.screen.set_judgement(blaming("1"));
    EXPECT_TRUE(viewer.sees("culprit: 1"));
    EXPECT_TRUE(viewer.sees("0 ▪ ■ ▪ 2"));
}

TEST(Banner, EvidenceStaysOutOfSightUntilItIsAskedFor) {
    auto snapshot = made_up::job(2, [](int rank) {
        auto process = made_up::process("main read@libc.so.6");
        process.threads[0].variables = {made_up::number(0, "step", rank + 7)};
        return process;
    });
    snapshot.extras.evidence = true;
    Viewer viewer({}, snapshot);
    EXPECT_FALSE(viewer.sees("libc") || viewer.sees("step") || viewer.sees("refreshing"));
    viewer.type(U"bv");
    EXPECT_TRUE(viewer.sees("libc"));
    EXPECT_TRUE(viewer.sees("step"));
}

TEST(WaitGraph, AChainRunsDownToItsCulprit) {
    EXPECT_EQ(
        graph_of({finding("2", Role::culprit, "reads stdin"),
                  finding("0-1", Role::waiting, "wait in barrier", {2}),
                  finding("3", Role::waiting,
                          "waits in recv from rank 2 with tag 7, on the communicator of all ranks", {0}),
                  finding("4", Role::waiting, "waits in send", {0}),
                  finding("5", Role::unknown, "cannot be read")}),
        R"(
    ● 0-1  wait in barrier
    ↓ wait for rank 3
    ● 3    waits in recv from rank 2 with tag 7, on the
    │      communicator of all ranks
╭───╯ waits for rank 2
│   ● 4    waits in send
│   ↓ waits for rank 2
╰─→ ■ 2    reads stdin

    ? 5    cannot be read
)");
}

TEST(WaitGraph, ACycleIsAClosedLoop) {
    EXPECT_EQ(graph_of({finding("0", Role::culprit, "waits in recv", {1}),
                        finding("1", Role::culprit, "waits in recv", {2}),
                        finding("2", Role::culprit, "waits in recv", {0}),
                        finding("3-7", Role::waiting, "wait in barrier", {0, 1, 2})}),
              R"(
        ● 3-7  wait in barrier
╭───┬───↓ wait for ranks 0-2
│ ╭─│─→ ■ 0    waits in recv
│ │ │   ↓ waits for rank 1
│ │ ╰─→ ■ 1    waits in recv
│ │     ↓ waits for rank 2
╰─│───→ ■ 2    waits in recv
  ╰─────╯ waits for rank 0
)");
}

TEST(WaitGraph, TheSidesOfAMismatchWaitForEachOther) {
    EXPECT_EQ(graph_of({finding("3", Role::culprit, "waits in broadcast", {1}),
                        finding("0-2", Role::waiting, "wait in all_reduce", {0})}),
              R"(
╭─→ ■ 3    waits in broadcast
│   ↓ waits for ranks 0-2
│   ● 0-2  wait in all_reduce
╰───╯ wait for rank 3
)");
    EXPECT_EQ(graph_of({finding("0-3", Role::culprit, "wait in send", {0})}), R"(
╭─→ ■ 0-3  wait in send
╰───╯ wait for each other
)");
}

TEST(WaitGraph, NamesEveryFindingWhateverItWaitsFor) {
    EXPECT_TRUE(rc::check([](const std::vector<std::vector<std::uint8_t>>& edges) {
        std::vector findings{finding("999", Role::waiting, "<first>", {0})};
        for (const auto& targets : edges | std::views::take(30)) {
            auto& made = findings.emplace_back(finding(std::to_string(findings.size()), Role::waiting,
                                                       "<" + std::to_string(findings.size()) + ">"));
            for (const auto target : targets | std::views::take(4)) made.waits_for.push_back(target % 32);
        }
        const auto text = graph_of(findings);
        for (const auto& made : findings) RC_ASSERT(text.contains(made.text));
    }));
}

}  // namespace
}  // namespace ranktop::tui
