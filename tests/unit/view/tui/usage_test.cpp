// The table of what ranks use.

#include "model/usage.hpp"

#include "analysis/made_up_jobs.hpp"
#include "view/tui/viewer.hpp"
#include "view/tui/views/sparkline.hpp"

namespace ranktop::tui {
namespace {

/// Rank 2 is idle, the memory of rank 4 grows by 16 MiB a second, and rank 5 cannot be reached.
Snapshot job_at(std::uint64_t second, int size, bool gpus) {
    auto snapshot = made_up::job(size, [](int rank) {
        return rank == 5 ? made_up::unreachable()
                         : made_up::process(rank == 2 ? "main load" : "main train _reduce");
    });
    snapshot.extras.usage = true;
    for (auto& rank : snapshot.ranks) {
        if (rank.number == 5) continue;
        Usage usage{.at_ms = second * 1000,
                    .cpu_ms = rank.number == 2 ? 0 : second * (900 + (rank.number % 7 * 10)),
                    .rss_bytes = (1ULL << 30) + (rank.number == 4 ? second << 24 : 0),
                    .pss_bytes = 1U << 29,
                    .disk_read_bytes = second << 20,
                    .disk_written_bytes = 0,
                    .thread_count = 12};
        if (gpus) usage.gpus = {{"gpu", 80, 20ULL << 30}};
        rank.usage = std::make_shared<const Usage>(usage);
    }
    return snapshot;
}

struct TableViewer : Viewer {
    explicit TableViewer(int ranks, Size size, bool gpus = false) : Viewer(job_at(0, ranks, gpus), size) {
        for (std::uint64_t second = 1; second <= 12; ++second)
            screen.usage().add(job_at(second, ranks, gpus));
        type(U"4");
    }
};

TEST(UsageTable, MarksOutliersAndMemoryThatKeepsGrowing) {
    TableViewer viewer(6, {80, 18});
    viewer.type(U"g4\r");
    EXPECT_EQ("\n" + viewer.text(), R"(
 ranktop  python train.py                                    ● updated just now
 6 ranks · 2 stacks · 1 without a stack · torchrun · 1 host · job 77
╭─ usage ──────────────────────────────────── 1 growing · 1 outlier · 6 ranks ─╮
│ rank↑ host    CPU               RAM               PSS       read      write  │
│ all          368%           5.2 GiB           2.5 GiB  5.0 MiB/s      0 B/s  │
│    0  n1      90%  ▇▇▇▇▇▇▇▇ 1.0 GiB  ▁▁▁▁▁▁▁▁ 512 MiB  1.0 MiB/s      0 B/s  │
│    1  n1      91%  ▇▇▇▇▇▇▇▇ 1.0 GiB  ▁▁▁▁▁▁▁▁ 512 MiB  1.0 MiB/s      0 B/s  │
│ ◆  2  n1       0%▼ ▁▁▁▁▁▁▁▁ 1.0 GiB  ▁▁▁▁▁▁▁▁ 512 MiB  1.0 MiB/s      0 B/s  │
│    3  n1      93%  ████████ 1.0 GiB  ▁▁▁▁▁▁▁▁ 512 MiB  1.0 MiB/s      0 B/s  │
│    4  n1      94%  ████████ 1.2 GiB↗ ▁▂▃▄▅▆▇█ 512 MiB  1.0 MiB/s      0 B/s  │
│ ×  5  n1        -                 -                 -          -          -  │
│                                                                              │
│                                                                              │
│                                                                              │
╰──────────────────────────────────────────────────────────────────────────────╯
 rank 4 · RAM grows by 960 MiB/min · n1 · pid 104
 < > sort  s reverse  o next marked  Enter its stack
 1 groups  2 tree  3 ranks  4 usage            w why  t threads  ? help  q quit
)");
}

TEST(UsageTable, GpusComeBeforeDisksAndAWideScreenHasAll) {
    const TableViewer narrow(6, {80, 24}, true);
    EXPECT_TRUE(narrow.sees("VRAM"));
    EXPECT_TRUE(narrow.sees("20 GiB"));
    const TableViewer wide(6, {160, 24}, true);
    for (const auto* words : {"host", "PSS", "1.0 MiB/s", "write", "threads  where", " load ", "ssh to n2"})
        EXPECT_TRUE(wide.sees(words));
}

TEST(UsageTable, SortsByKeysAndClicksWithUnknownFiguresLast) {
    TableViewer viewer(6, {80, 24});
    viewer.type(U">>");
    EXPECT_TRUE(viewer.sees("CPU↓"));
    EXPECT_TRUE(viewer.sees(" rank 4 "));
    viewer.type(U"s");
    EXPECT_TRUE(viewer.sees("rank 2 · CPU far below the others"));
    viewer.screen.press({keys::end});
    EXPECT_TRUE(viewer.sees("rank 5 · not measured"));
    viewer.click_on("   RAM");
    EXPECT_TRUE(viewer.sees("rank 4 · RAM grows"));
    viewer.type(U"<<<<");
    EXPECT_TRUE(viewer.sees("threads↓")) << "a column without room comes into sight to be sorted by";
}

TEST(UsageTable, ReachesAnyOfManyRanksAndLeadsToItsStack) {
    TableViewer viewer(1000, {80, 24});
    viewer.type(U"g777\r");
    EXPECT_EQ(viewer.selected(), "777");
    viewer.type(U"o");
    EXPECT_TRUE(viewer.sees("rank 2 ·"));
    EXPECT_TRUE(viewer.screen.wishes().extras.usage);
    viewer.type(U"\r");
    EXPECT_EQ(viewer.selected(), "load");
    EXPECT_FALSE(viewer.screen.wishes().extras.usage);
}

TEST(UsageTable, WithoutUsageItStillHasTheMemoryOfEachProcess) {
    Viewer viewer(made_up::hung_job());
    viewer.type(U"4");
    EXPECT_TRUE(viewer.sees("1.5 GiB"));
}

TEST(Sparkline, ShowsDriftInMemoryButNotNoise) {
    using Values = std::vector<std::optional<double>>;
    EXPECT_EQ(sparkline(Metric::cpu, Values{9, 0, std::nullopt, 50, 100}, 4, unicode_glyphs), "▁ ▅█");
    EXPECT_EQ(sparkline(Metric::ram, Values{8e9, 9e9, 10e9}, 4, unicode_glyphs), " ▁▅█");
    EXPECT_EQ(sparkline(Metric::ram, Values{8e9, 8.001e9, 8e9}, 3, ascii_glyphs), "___");
}

}  // namespace
}  // namespace ranktop::tui
