// Native frames, waits, variables and tasks on the screen.

#include "analysis/made_up_jobs.hpp"
#include "view/tui/viewer.hpp"

namespace ranktop::tui {
namespace {

/// Rank 3 reads its input, while the others spin in a barrier.
Snapshot solver_job() {
    auto snapshot = made_up::job(4, [](int rank) {
        const std::string start = "_start@/job/solver 1f@/lib/libc.so.6 main@/job/solver:40 ";
        auto process = made_up::process(
            rank == 3 ? start +
                            "Mesh<double>::read_boundary_cells(std::istream&)@/job/solver:12 scanf@libc.so.6 "
                            "2a@libc.so.6 3b@libc.so.6 read@libc.so.6"
                      : start + "exchange@/job/solver:25 PMPI_Barrier@libmpi.so.40 spin" +
                            std::to_string(rank) + "@libmpi.so.40");
        if (rank == 3) process.threads[0].wait = Wait{Wait::Kind::stdin_read};
        return process;
    });
    snapshot.sources =
        std::make_shared<const SourceLines>(SourceLines{{{"/job/solver.c", 25}, {"MPI_Barrier(world);"}}});
    return snapshot;
}

Snapshot job_with_variables() {
    auto snapshot = made_up::job(8, [](int rank) {
        auto process = made_up::process("main _call _inner train");
        process.threads[0].variables = {made_up::number(0, "epochs", 90), made_up::number(0, "me", rank),
                                        made_up::number(0, "step", rank == 7 ? 1040 : 1041),
                                        made_up::number(2, "hidden", 512), made_up::number(3, "batch", 32)};
        return process;
    });
    snapshot.extras.locals = true;
    return snapshot;
}

TEST(Screen, NativeFramesAt80Columns) {
    const Viewer viewer(solver_job(), {80, 18});
    EXPECT_EQ("\n" + viewer.text(), R"(
 ranktop  python train.py                                    ● updated just now
 4 ranks · 2 stacks · torchrun · 1 host · job 77
╭─ ● 0-2 ──────────────────── 3 ranks ─╮╭─ ◆ 3 ─────────────────────── 1 rank ─╮
│ sleeping · n1                        ││ sleeping · n1                        │
│ ▸ 2 frames in libc                   ││ ▸ 2 frames in libc                   │
│ · main                   solver.c:40 ││ · main                   solver.c:40 │
│ ╌╌ parts from 3 ╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌ ││ ╌╌ parts from 0-2 ╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌╌ │
│ · exchange               solver.c:25 ││ · …read_boundary_cells   solver.c:12 │
│ └ MPI_Barrier(world);                ││ · scanf                    libc.so.6 │
│ · PMPI_Barrier          libmpi.so.40 ││ ▸ 2 frames in libc                   │
│ ▸ frames below are left out          ││ · read                     libc.so.6 │
│                                      ││ » reading stdin                      │
│                                      ││                                      │
│                                      ││                                      │
╰──────────────────────────────────────╯╰──────────────────────────────────────╯
 /job/solver.c:12 in Mesh::read_boundary_cells
   no source for this line
 1 groups  2 tree  3 ranks  4 usage            w why  t threads  ? help  q quit
)");
}

TEST(Screen, FramesBelowAWaitingCallOpenForOneRank) {
    Viewer viewer(solver_job());
    viewer.click_on("frames below are left out");
    EXPECT_TRUE(viewer.sees("below that, on rank 0:"));
    EXPECT_TRUE(viewer.sees("spin0"));
    viewer.type(U"c2\r");
    EXPECT_TRUE(viewer.sees("spin2"));
}

TEST(Screen, ChildrenInAWaitingCallStandUnderTheirRanks) {
    const Viewer viewer(made_up::job(2, [](int rank) {
        auto process = made_up::process("main");
        process.children = {
            made_up::process("work MPI_Recv@libmpi.so:7 spin" + std::to_string(rank) + "@libmpi.so")};
        return process;
    }));
    for (const auto* words : {"2 children", "│   work", "│   · MPI_Recv", "│   ▸ frames below"})
        EXPECT_TRUE(viewer.sees(words));
}

TEST(Screen, VariablesThatDifferAlwaysShowAndTheRestUnderTheSelectedFrame) {
    for (const auto* view : {U"1", U"2"}) {
        Viewer viewer(job_with_variables());
        viewer.type(view);
        EXPECT_TRUE(viewer.sees("step = 1041 on 0-6, 1040 on 7"));
        EXPECT_TRUE(viewer.sees("batch = 32"));
        EXPECT_FALSE(viewer.sees("epochs") || viewer.sees("me = "));
        viewer.type(U"kk");
        EXPECT_TRUE(viewer.sees("epochs = 90"));
        EXPECT_FALSE(viewer.sees("batch"));
    }
}

TEST(Screen, SearchFindsVariablesLibrariesAndWaits) {
    Viewer viewer(job_with_variables());
    viewer.type(U"/512\r");
    EXPECT_TRUE(viewer.sees("    hidden = 512"));
    Viewer native(solver_job());
    native.type(U"/stdin\r");
    EXPECT_EQ(native.selected(), "»");
    native.type(U"/libmpi\r");
    EXPECT_TRUE(native.sees("libmpi.so.40 in PMPI_Barrier"));
}

TEST(Screen, KeysAskForExtrasAndStringsNeverOutlastTheirKey) {
    Viewer viewer(made_up::hung_job());
    viewer.type(U"bva");
    EXPECT_EQ(viewer.screen.wishes().extras, (Extras{.native = true, .locals = true, .tasks = true}));
    EXPECT_TRUE(viewer.sees("refreshing"));
    viewer.type(U"baSvv");
    EXPECT_EQ(viewer.screen.wishes().extras, Extras{.locals = true});

    auto secret = job_with_variables();
    secret.extras.strings = true;
    Viewer insider(secret);
    EXPECT_TRUE(insider.sees("batch"));
    insider.type(U"S");
    EXPECT_FALSE(insider.sees("batch"));
}

TEST(Screen, ALargeTreeHasPages) {
    const auto snapshot = made_up::job(600, [](int rank) {
        return rank == 5 ? made_up::unreachable() : made_up::process("main at" + std::to_string(rank));
    });
    Viewer viewer(snapshot);
    viewer.type(U"2l");
    viewer.screen.press({keys::home});
    viewer.show(snapshot);
    EXPECT_TRUE(viewer.sees("page 2 of 3"));
    EXPECT_EQ(viewer.selected(), "main");
    viewer.type(U"/timed out\r");
    EXPECT_TRUE(viewer.sees("page 3 of 3"));
}

}  // namespace
}  // namespace ranktop::tui
