#include "view/tui/timeline.hpp"

#include <cstdlib>
#include <ctime>

#include <rapidcheck.h>

#include "analysis/made_up_jobs.hpp"
#include "view/tui/viewer.hpp"

namespace ranktop::tui {
namespace {

using namespace std::chrono_literals;
using Kind = Verdict::Kind;

/// A sample each second. Ranks move until `hang`, after which one of 64 stands apart.
std::vector<Moment> moments_of(int count, int hang) {
    std::vector<Moment> moments;
    moments.reserve(count);
    for (int second = 0; second < count; ++second) {
        moments.push_back({.time = WallClock::time_point(3h + (1s * second)),
                           .ranks = 64,
                           .apart = second >= hang ? 1 : (second / 100 % 3 * 8),
                           .changed = second <= hang,
                           .verdict = second >= hang + 3 ? Kind::hung : Kind::healthy});
    }
    return moments;
}

Timeline timeline_of(const std::vector<Moment>& moments, std::size_t position) {
    ::setenv("TZ", "UTC", 1);
    ::tzset();
    Timeline timeline({moments}, position);
    timeline.resize(80);
    return timeline;
}

TEST(Timeline, StandsUnderTheUsualScreen) {
    auto snapshot = made_up::hung_job();
    snapshot.taken_at += 3h + 700s;
    Viewer viewer({.timeline = timeline_of(moments_of(1000, 700), 999)}, snapshot, {80, 20});
    viewer.type(U"H");
    EXPECT_EQ(viewer.screen.wishes().position, 700);
    EXPECT_EQ("\n" + viewer.text(), R"(
 ranktop  python train.py                                   1970-01-01 03:11:40
 64 ranks · 2 stacks · torchrun · 2 hosts · job 77
╭─ ● 0-36,38-63 ──────────── 63 ranks ─╮╭─ ◆ 37 ────────────────────── 1 rank ─╮
│ still 4m 12s · sleeping · n[1-2]     ││ still 4m 12s · sleeping · n2         │
│ main                      train.py:4 ││ main                      train.py:4 │
│ train                     train.py:5 ││ train                     train.py:5 │
│ ╌╌ parts from 37 ╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌ ││ ╌╌ parts from 0-36,38-63 ╌╌╌╌╌╌╌╌╌╌╌ │
│ step                      train.py:4 ││ load_batch               train.py:10 │
│ _reduce                      nn.py:7 ││ └ data = open(path).read()           │
│ ▸ 2 frames in torch                  ││                                      │
│ _wait                        nn.py:5 ││                                      │
│                                      ││                                      │
│                                      ││                                      │
╰──────────────────────────────────────╯╰──────────────────────────────────────╯
 10 │ data = open(path).read()
 sample 701 of 1000 · 1 apart      ←→ move  ↓↑ zoom  [ ] change  H hang  T time
 apart   ▁▁▁▁▁▁▁▅▅▅▅▅▅▅███████▁▁▁▁▁▁▁▅▅▅▅▅▅▅███████▁▁▁▁▁▁▁▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂
 verdict ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━█████████████████████
 16m 39s 03:00:00                                         ▲ 03:11:40   03:16:39
 1 groups  2 tree  3 ranks  4 usage            w why  t threads  ? help  q quit
)");
}

TEST(Timeline, ArrowsMoveByCellsUntilZoomedInToSamples) {
    Viewer viewer({.timeline = timeline_of(moments_of(86400, 80000), 0)}, made_up::hung_job());
    viewer.screen.press({keys::right});
    const auto position = viewer.screen.wishes().position;
    EXPECT_EQ(position, (86400 / 70) + 1);
    for (int turn = 0; turn < 6; ++turn) viewer.screen.press({keys::down});
    EXPECT_FALSE(viewer.sees("has a cell already"));
    viewer.screen.press({keys::down});
    EXPECT_TRUE(viewer.sees("has a cell already"));
    viewer.screen.press({keys::left});
    EXPECT_EQ(viewer.screen.wishes().position, position - 1);
    for (int turn = 0; turn < 7; ++turn) viewer.screen.press({keys::up});
    EXPECT_TRUE(viewer.sees("the whole recording"));
    viewer.type(U"k");
    EXPECT_EQ(viewer.selected(), "train");
}

TEST(Timeline, JumpsToChangesAndToEachHangInTurn) {
    auto moments = moments_of(100, 80);
    for (int second = 21; second < 40; ++second) {
        moments[second].changed = false;
        if (second >= 23) moments[second].verdict = Kind::hung;
    }
    auto timeline = timeline_of(moments, 99);
    for (const int start : {80, 20, 80, 20}) {
        EXPECT_TRUE(timeline.go_to_hang());
        EXPECT_EQ(timeline.position(), start);
    }
    EXPECT_TRUE(timeline.go_to_change(false));
    EXPECT_EQ(timeline.position(), 40);
    timeline.go_to(80);
    EXPECT_FALSE(timeline.go_to_change(false));
    EXPECT_FALSE(timeline_of(moments_of(10, 20), 0).go_to_hang());
}

TEST(Timeline, FollowsOnlyFromTheEndAndOtherwiseKeepsItsTime) {
    auto timeline = timeline_of(moments_of(10, 99), 9);
    timeline.update({moments_of(12, 99)});
    EXPECT_EQ(timeline.position(), 11);
    timeline.step(true);
    const auto longer = moments_of(20, 99);
    timeline.update({std::span(longer).subspan(4)});
    EXPECT_EQ(timeline.position(), 6);
}

TEST(Timeline, AGapIsBlankUnlessOnlyChangesWereRecorded) {
    auto moments = moments_of(20, 99);
    for (auto& moment : std::span(moments).subspan(10)) moment.time += 1min;
    auto timeline = timeline_of(moments, 0);
    EXPECT_TRUE(timeline.lines(1, ascii_glyphs).front().text().contains("-     "));
    timeline.update({.moments = moments, .only_changes = true});
    EXPECT_FALSE(timeline.lines(1, ascii_glyphs).front().text().contains("- "));
}

TEST(Timeline, ATypedTimeIsFoundOrRefused) {
    const auto find_time = [](Moments, std::string_view text) -> Result<std::size_t> {
        if (text == "+5s") return 5;
        return fail("that is not a time");
    };
    Viewer viewer({.timeline = timeline_of(moments_of(10, 99), 0), .find_time = find_time},
                  made_up::hung_job());
    viewer.type(U"T+5\r");
    EXPECT_TRUE(viewer.sees("that is not a time"));
    viewer.type(U"s\r");
    EXPECT_EQ(viewer.screen.wishes().position, 5);
}

TEST(Timeline, FitsAnyScreenWhateverTheClockDid) {
    const std::u32string codes{keys::left, keys::right, keys::down,  keys::down,  keys::up,
                               keys::home, keys::end,   keys::click, keys::click, U'[',
                               U']',       U'H',        U'w',        U'4',        U'?'};
    EXPECT_TRUE(rc::check([&] {
        const auto up_to = [](int most) { return *rc::gen::resize(100, rc::gen::inRange(1, most)); };
        auto moments = moments_of(up_to(200), up_to(200));
        for (auto& moment : moments) moment.time += 1s * *rc::gen::element(0, 0, 0, 0, -1, -5000, 100000);
        const Size size{up_to(*rc::gen::element(12, 150)), up_to(30)};
        Viewer viewer({.verdict = true, .timeline = timeline_of(moments, 0)}, made_up::job({"a", "b"}), size);
        for (int step = 0; step < 20; ++step) {
            viewer.screen.press(
                {*rc::gen::elementOf(codes), up_to(size.width + 2) - 1, up_to(size.height + 2) - 1});
            RC_ASSERT(viewer.screen.wishes().position < moments.size());
            const auto grid = viewer.screen.draw({});
            RC_ASSERT(std::ssize(grid) == size.height);
            RC_ASSERT(
                std::ranges::all_of(grid, [&](const Line& line) { return line.width() == size.width; }));
        }
    }));
}

}  // namespace
}  // namespace ranktop::tui
