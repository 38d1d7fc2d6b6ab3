#include "view/tui/screen.hpp"

#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/made_up_jobs.hpp"
#include "view/tui/job_menu.hpp"
#include "view/tui/viewer.hpp"

namespace ranktop::tui {
namespace {

using namespace std::chrono_literals;

TEST(Screen, OpensOnTheOddRankAt80By24) {
    const Viewer viewer(made_up::hung_job());
    EXPECT_EQ("\n" + viewer.text(), R"(
 ranktop  python train.py                                    ● updated just now
 64 ranks · 2 stacks · torchrun · 2 hosts · job 77
 0 ▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪◆▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪▪ 63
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
│                                      ││                                      │
│                                      ││                                      │
│                                      ││                                      │
│                                      ││                                      │
│                                      ││                                      │
│                                      ││                                      │
╰──────────────────────────────────────╯╰──────────────────────────────────────╯
 /job/train.py:10 in load_batch
 10 │ data = open(path).read()
 1 groups  2 tree  3 ranks  4 usage            w why  t threads  ? help  q quit
)");
    EXPECT_EQ(viewer.selected(), "load_batch");
}

TEST(Screen, TheTreeShowsSharedFramesOnce) {
    Viewer viewer(made_up::hung_job(), {60, 15}, false);
    viewer.type(U"2");
    EXPECT_EQ("\n" + viewer.text(), R"(
 ranktop  python train.py                o updated just now
 64 ranks | 2 stacks | torchrun | 2 hosts | job 77
+- merged stacks ------------------------------- 64 ranks -+
| main                                          train.py:4 |
| train                                         train.py:5 |
| +- o 0-36,38-63  63 ranks | still 4m 12s | sleeping | .. |
| |    step                                     train.py:4 |
| |    _reduce                                     nn.py:7 |
| |    + 2 frames in torch                                 |
| |    _wait                                       nn.py:5 |
| +- * 37  1 rank | still 4m 12s | sleeping | n2           |
|      load_batch                              train.py:10 |
+----------------------------------------------- v 1 more -+
 /job/train.py:4 in step
 1 groups  2 tree  3 ranks  4 usage   w why  ? help  q quit
)");
}

TEST(Screen, ChosenRanksGetAColumnEach) {
    Viewer viewer(made_up::hung_job());
    viewer.type(U"c99\r");
    EXPECT_TRUE(viewer.sees("no such rank"));
    viewer.type(
        U"\x7f\x7f"
        U"5,37\r");
    EXPECT_TRUE(viewer.sees("rank 5 · n1"));
    EXPECT_TRUE(viewer.sees("rank 37 · n2"));
    EXPECT_TRUE(viewer.sees("1.5 GiB"));
    viewer.type(U"x");
    EXPECT_FALSE(viewer.sees("rank 5"));
}

TEST(Screen, ThePartingAndTheInnermostFramesOfDeepStacksAreInSight) {
    for (const int depth : {20, 2500}) {
        const auto shared = made_up::numbered("s", depth) + "fork ";
        Viewer viewer(made_up::job({shared + "left " + made_up::numbered("l", depth) + "west",
                                    shared + "right " + made_up::numbered("r", depth) + "east"}));
        for (const auto* words : {"fork", "parts from 1", "left", "right", "west", "east"})
            EXPECT_TRUE(viewer.sees(words));
        viewer.type(U"2");
        for (const auto* words : {"fork", "left", "right", "west", "east"}) EXPECT_TRUE(viewer.sees(words));
    }
}

TEST(Screen, RepeatsAreNeverShownWithoutWhatRepeats) {
    const auto snapshot =
        made_up::job({made_up::numbered("f", 50) + "again again again again again x y leaf"});
    for (int height = 8; height < 30; ++height) {
        const Viewer viewer(snapshot, {80, height});
        EXPECT_TRUE(viewer.sees("again") || !viewer.sees("repeated")) << viewer.text();
    }
}

TEST(Screen, SelectionStaysPutWhenGroupsChangePlaces) {
    Viewer viewer(made_up::job({"main aa one", "main aa one", "main bb two"}));
    viewer.type(U"k");
    EXPECT_EQ(viewer.selected(), "bb");
    viewer.show(made_up::job({"main aa one", "main bb three more", "main bb three more"}));
    EXPECT_EQ(viewer.selected(), "bb");
}

TEST(Screen, ScrollStaysPutAcrossRefreshes) {
    const auto snapshot = made_up::job({made_up::numbered("f", 200)});
    Viewer viewer(snapshot);
    viewer.type(U"f");
    const auto at_the_end = viewer.text();
    for (int turn = 0; turn < 20; ++turn) viewer.screen.press({keys::wheel_up});
    const auto scrolled = viewer.text();
    viewer.show(snapshot);
    EXPECT_NE(scrolled, at_the_end);
    EXPECT_EQ(viewer.text(), scrolled);
}

TEST(Screen, FoldsOpenByClickAndCloseByEnter) {
    Viewer viewer(made_up::hung_job());
    viewer.click_on("2 frames in torch");
    EXPECT_TRUE(viewer.sees("_deeper"));
    viewer.type(U"\r");
    EXPECT_FALSE(viewer.sees("_deeper"));
}

TEST(Screen, AClickSelectsAFrameAndShowsItsSource) {
    Viewer viewer(made_up::hung_job());
    viewer.click_on("│ train");
    EXPECT_TRUE(viewer.sees("5 │ (edited) advance()"));
    viewer.click_on("threads");
    EXPECT_TRUE(viewer.sees("thread MainThread"));
}

TEST(Screen, SearchReachesIntoFoldsAndColumnsOutOfSight) {
    Viewer viewer(made_up::job(50, [](int rank) {
        return made_up::process(made_up::numbered("_f", 100) + (rank == 44 ? "_Needle _x " : "_y _x ") + "r" +
                                std::to_string(rank));
    }));
    viewer.type(U"/needle\r");
    EXPECT_TRUE(viewer.sees("● 44"));
    EXPECT_TRUE(viewer.sees("nn.py:7 in _Needle"));
    viewer.type(U"/_f50\r");
    EXPECT_TRUE(viewer.sees("in _f50"));
    viewer.type(U"/absent\r");
    EXPECT_TRUE(viewer.sees("nothing matches 'absent'"));
}

TEST(Screen, TenThousandRanksThatAllDifferCanBeReached) {
    Viewer viewer(
        made_up::job(10000, [](int rank) { return made_up::process("main at" + std::to_string(rank)); }));
    EXPECT_TRUE(viewer.sees("10,000 ranks · 10,000 stacks"));
    viewer.type(U"g9876\r");
    EXPECT_EQ(viewer.selected(), "at9876");
    viewer.type(U"2");
    EXPECT_TRUE(viewer.sees("in at9876"));
}

TEST(Screen, EveryProblemCanBeReadInFull) {
    auto snapshot = made_up::hung_job();
    snapshot.problems = {{made_up::numbered("word", 40), "the remedy"}, {"another"}};
    Viewer viewer(snapshot);
    EXPECT_TRUE(viewer.sees("i shows all 2 problems"));
    viewer.type(U"i");
    EXPECT_TRUE(viewer.sees("the remedy"));
    EXPECT_TRUE(viewer.sees("another"));
}

TEST(Screen, TheHeaderGivesTheAgeAndTheEnd) {
    auto snapshot = made_up::hung_job();
    Viewer viewer(snapshot);
    EXPECT_TRUE(viewer.sees("! updated 1m 05s ago", 65s));
    EXPECT_EQ(viewer.screen.lifetime(WallClock::time_point(3200ms)), 800ms);
    snapshot.ended = true;
    viewer.show(snapshot);
    EXPECT_TRUE(viewer.sees("job ended"));
}

TEST(Screen, SpaceAndQAreRequestsUnlessTheyAreTyped) {
    Viewer viewer(made_up::hung_job());
    EXPECT_EQ(viewer.screen.press({U' '}), Screen::Request::refresh);
    EXPECT_EQ(viewer.screen.press({U'q'}), Screen::Request::quit);
    viewer.type(U"/");
    EXPECT_EQ(viewer.screen.press({U'q'}), Screen::Request::none);
}

Snapshot any_job() {
    auto snapshot = made_up::job(*rc::gen::inRange(0, 7), [](int) {
        const auto words = *rc::gen::element<std::string>(
            "", "a", "a b", "a 注意力 _x _y _z _w c", "z z z z z z z z z z",
            "a MPI_Recv@libmpi.so 1f@libmpi.so", "a std::f<int>(int)@solver:3 1f@libc.so.6");
        auto process = words.empty() ? made_up::unreachable() : made_up::process(words);
        if (words == "a b") process.children = {made_up::process("w"), made_up::unreachable()};
        for (auto& thread : process.threads) {
            thread.variables = {made_up::number(0, "step", *rc::gen::inRange(0, 9)),
                                made_up::number(1, "size", 7)};
            thread.wait = Wait{.kind = Wait::Kind::open, .subject = words};
            process.tasks = {{"task", thread.stack}};
        }
        return process;
    });
    snapshot.extras = {.locals = true, .tasks = true};
    if (*rc::gen::arbitrary<bool>()) snapshot.problems = {{made_up::numbered("word", 20)}};
    return snapshot;
}

TEST(Screen, FillsAnyTerminalExactlyWhateverTheUserDoes) {
    std::u32string codes = U"1234wWrs<>tdbvvSafoxcg/nN?i0\r\r\t\x1b\x1b";
    for (char32_t code = keys::up; code <= keys::wheel_right; ++code) codes += code;
    EXPECT_TRUE(rc::check([&](bool unicode) {
        const auto up_to = [](int most) { return *rc::gen::resize(100, rc::gen::inRange(1, most)); };
        Screen screen({.unicode = unicode}, {80, 24});
        Size size{80, 24};
        for (int step = 0; step < 40; ++step) {
            if (up_to(8) == 1) screen.resize(size = {up_to(*rc::gen::element(12, 250)), up_to(40)});
            if (up_to(8) == 1) screen.show(std::make_shared<const Snapshot>(any_job()));
            screen.press({*rc::gen::elementOf(codes), up_to(size.width + 2) - 1, up_to(size.height + 2) - 1});
            const auto grid = screen.draw({});
            RC_ASSERT(std::ssize(grid) == size.height);
            RC_ASSERT(
                std::ranges::all_of(grid, [&](const Line& line) { return line.width() == size.width; }));
        }
    }));
}

TEST(JobMenu, ScrollsToTheChosenJob) {
    std::vector<Job> jobs(40);
    jobs.back().id = "the-last";
    JobMenu menu(jobs, true, 80);
    menu.press({keys::end});
    EXPECT_TRUE(text_of(menu.draw({80, 24})).contains("the-last"));
    EXPECT_FALSE(menu.done());
    menu.press({keys::enter});
    EXPECT_EQ(menu.choice(), 39);
}

TEST(JobMenu, HasTheKeysOfEveryScreen) {
    const std::vector<Job> jobs{{.id = "first", .command = "python train.py"},
                                {.id = "second", .command = "python Solve.py"}};
    JobMenu menu(jobs, true, 80);
    const auto after = [&](std::u32string_view codes) {
        for (const auto code : codes) menu.press({code});
        return text_of(menu.draw({80, 24}));
    };
    EXPECT_TRUE(after(U"?").contains("open or close this page"));
    EXPECT_TRUE(after(U"\x1b/quux\r\rG").contains("0 of 2 jobs"));
    EXPECT_TRUE(after(U"\x1b").contains("first"));
    EXPECT_FALSE(after(U"/solve\r").contains("first"));
    EXPECT_FALSE(menu.done());
    after(U"\r");
    EXPECT_EQ(menu.choice(), 1);
}

}  // namespace
}  // namespace ranktop::tui
