#include "view/text/stacks/snapshot_text.hpp"

#include <gtest/gtest.h>

#include "analysis/made_up_jobs.hpp"
#include "view/text/jobs_text.hpp"
#include "view/whole_output.hpp"

namespace ranktop {
namespace {

testing::AssertionResult holds(const std::string& text, std::string_view part) {
    return text.contains(part) ? testing::AssertionSuccess() : testing::AssertionFailure() << text;
}

TEST(SnapshotText, PipedTextHasEveryFrameAndWholePaths) {
    EXPECT_EQ(snapshot_text(made_up::hung_job(), {}, {}), R"(python train.py
64 ranks | 2 stacks | torchrun | 2 hosts | job 77

o ranks 0-36,38-63 | 63 ranks | still 4m 12s | sleeping | n[1-2]
  main     /job/train.py:4
  train    /job/train.py:5
  ~~ parts from 37 ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
  step     /job/train.py:4
  _reduce  /env/lib/python3.12/site-packages/torch/nn.py:7
  _inner   /env/lib/python3.12/site-packages/torch/nn.py:6
  _deeper  /env/lib/python3.12/site-packages/torch/nn.py:7
  _wait    /env/lib/python3.12/site-packages/torch/nn.py:5

* rank 37 | still 4m 12s | sleeping | n2
  main        /job/train.py:4
  train       /job/train.py:5
  ~~ parts from 0-36,38-63 ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
  load_batch  /job/train.py:10
  > data = open(path).read()
)");
}

TEST(SnapshotText, HolesAndProblemsGiveCauseAndRemedy) {
    auto snapshot = made_up::job(2, [](int) { return made_up::unreachable(); });
    snapshot.problems = {{"squeue failed", "try again"}};
    snapshot.ended = true;
    const auto text = snapshot_text(snapshot, {}, {});
    EXPECT_TRUE(holds(text, "The job has ended."));
    EXPECT_TRUE(holds(text, "! squeue failed; try again\n"));
    EXPECT_TRUE(holds(
        text, "x ranks 0-1 | 2 ranks | unreachable | n1\n  ssh to n2 timed out\n  > check that it is up\n"));
}

TEST(SnapshotText, ChildrenAreShownAndThreadsAndDetailsComeOnRequest) {
    const auto snapshot = made_up::job(2, [](int rank) {
        auto process = made_up::process("main");
        process.threads[0].gap = rank == 0 ? "too deep" : "";
        process.threads.push_back({.name = "pin", .gil = rank == 1, .stack = made_up::stack("pin_loop")});
        process.children = {made_up::process("worker_loop")};
        return process;
    });
    const auto plain = snapshot_text(snapshot, {}, {});
    EXPECT_TRUE(holds(plain, "partial stack in 1 thread: too deep"));
    EXPECT_TRUE(holds(plain, "2 children | sleeping | pid 100, 100\n    worker_loop"));
    EXPECT_FALSE(holds(plain, "pin_loop"));
    EXPECT_FALSE(holds(plain, "GiB"));
    const auto full = snapshot_text(snapshot, {.threads = true, .details = true}, {});
    EXPECT_TRUE(holds(full, "thread pin | GIL on 1\n    pin_loop"));
    EXPECT_TRUE(holds(full, "rank 1   n1 | pid 101 | 1.5 GiB | sleeping\n  Python   3.12.1\n"));
}

TEST(SnapshotText, AStackThatIsNotTheMainThreadsSaysWhoseItIs) {
    const auto snapshot = made_up::job(1, [](int) {
        auto process = made_up::process("");
        process.threads.push_back({.name = "helper", .stack = made_up::stack("run")});
        return process;
    });
    EXPECT_TRUE(holds(snapshot_text(snapshot, {}, {}), "thread helper\n  run"));
}

TEST(SnapshotText, RecursionIsCounted) {
    std::string words = "main ";
    for (int call = 0; call < 5000; ++call) words += "again ";
    EXPECT_TRUE(
        holds(snapshot_text(made_up::job({words + "leaf"}), {}, {}), "@ repeated 4,999 more times\n  leaf"));
}

TEST(SnapshotText, NothingFromTheJobSteersTheTerminal) {
    const std::string evil = "\x1b]0;x\a";
    auto snapshot = made_up::job(1, [&](int) {
        auto process = made_up::process(Stack({made_up::frame(evil, evil, 1)}));
        process.command = process.python_version = process.threads[0].name = process.threads[0].gap = evil;
        process.threads[0].wait = Wait{.kind = Wait::Kind::open, .subject = evil};
        process.threads[0].variables = {{.name = evil, .value = evil}};
        process.tasks = {{evil, made_up::stack(evil + "@" + evil), evil}};
        return process;
    });
    snapshot.job = {evil, evil, 1, evil, {evil}, evil};
    snapshot.ranks[0].host = evil;
    snapshot.extras = {.locals = true, .tasks = true};
    snapshot.problems = {{evil, evil}};
    snapshot.sources = std::make_shared<const SourceLines>(SourceLines{{{evil, 1}, {evil}}});
    const auto text = snapshot_text(snapshot, {true, true}, {}) + jobs_text({&snapshot.job, 1}, {});
    EXPECT_EQ(text.find_first_of("\x1b\a"), std::string::npos);
    EXPECT_TRUE(holds(text, "> \\x1b]0;x\\x07"));
}

TEST(JobsText, IsATable) {
    const std::vector<Job> jobs{{"12.0", "srun", 128, "python a.py", {"n1", "n2"}},
                                {.id = "7", .command = "b"}};
    EXPECT_EQ(jobs_text(jobs, {}),
              "JOB   LAUNCHER  RANKS  HOSTS   COMMAND\n"
              "12.0  srun      128    n[1-2]  python a.py\n"
              "7     -         ?      -       b\n");
}

}  // namespace
}  // namespace ranktop
