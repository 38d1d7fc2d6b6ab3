#include <rapidcheck.h>

#include "base/json_writer.hpp"
#include "store/py_spy.hpp"
#include "store/recordings.hpp"

namespace ranktop::store {
namespace {

const std::string dump =
    "Process 41: python a.py\nPython v3.11.2 (/usr/bin/python3.11)\n\n"
    "Thread 0x7F3A (idle): \"gil (active)\"\n    run (threading.py:953)\n"
    "Thread 41 (active+gil)\n    <lambda> (my (old) code/a:b.py:7)\n        Locals:\n            x: 1\n"
    "    _load (<frozen importlib._bootstrap>)\n";

const std::string metadata =
    R"({"type": "metadata", "data": {"version": 1, "launcher": "slurm", "slurm_job_id": "12", "ranks": )"
    R"([{"rank": 0, "host": "a"}, {"rank": 1, "host": "b"}, {"rank": 2, "host": "b"}]}})";

std::string event(int time) {
    return R"({"type": "event", "data": {"t": )" + std::to_string(time) +
           R"(.25, "ranks": {"1": {"error": "No process"}, "2": {"pid": 5, "error": "py-spy timeout"}, )"
           R"("0": {"pid": 41, "rss_kb": 2, "cmdline": "python a.py", "py_spy": )" +
           std::string(JsonWriter().string(dump).text()) + "}}}}";
}

TEST(PySpy, PutsTheMainThreadAndTheOutermostFrameFirst) {
    Process process{.pid = 41};
    PySpyParser().parse(dump, process);
    EXPECT_EQ(process.python_version, "3.11.2");
    EXPECT_EQ(process.state, State::running);
    const Stack main({FrameRef({.function = "_load", .file = "<frozen importlib._bootstrap>"}),
                      made_up::frame("<lambda>", "my (old) code/a:b.py", 7)});
    const Stack other({made_up::frame("run", "threading.py", 953)});
    EXPECT_EQ(process.threads, (std::vector<Thread>{{.tid = 41, .main = true, .gil = true, .stack = main},
                                                    {.name = "gil (active)", .gil = false, .stack = other}}));
}

TEST(PySpy, TakesAnyPiecesOfADump) {
    const auto piece =
        rc::gen::element<std::string>("Thread ", "Python v", "\n", "    ", "\"", " (", ")", ":", "7", "f");
    EXPECT_TRUE(rc::check([&] {
        Process process;
        PySpyParser().parse(join(*rc::gen::container<std::vector<std::string>>(piece), ""), process);
        RC_ASSERT(std::ranges::count(process.threads, true, &Thread::main) <= 1);
    }));
}

TEST(Mpiptop, GivesSnapshotsHoweverTheFileWasSaved) {
    for (const std::string end : {"\n", "\r\n", "\r", " \n\n# a remark\n// another\n"}) {
        const ScratchFile file("\xEF\xBB\xBF" + join(std::vector{metadata, event(100), event(103)}, end));
        auto reader = Reader::open(file.path()).value();
        ASSERT_EQ(reader.moments().size(), 2U);
        EXPECT_TRUE(reader.problems().empty());
        EXPECT_TRUE(reader.only_changes());
        const auto snapshot = reader.read(1).value();
        EXPECT_EQ(snapshot->job, (Job{"12", "slurm", 3, "python a.py", {"a", "b"}, "12"}));
        EXPECT_EQ(snapshot->taken_at.time_since_epoch(), std::chrono::milliseconds(103'250));
        EXPECT_EQ(snapshot->ranks[0].still_for, std::chrono::seconds(3));
        EXPECT_EQ(snapshot->ranks[0].process->rss_bytes, 2048U);
        EXPECT_EQ(snapshot->ranks[1].process->state, State::missing);
        EXPECT_EQ(snapshot->ranks[2].process->state, State::unreachable);
        EXPECT_EQ(snapshot->ranks[2].process->error->cause, "py-spy timeout");
    }
}

TEST(Mpiptop, ABadLineCostsOnlyItselfAndAHalfLineIsAwaited) {
    const ScratchFile file(metadata + "\n" + event(1) + "\n{\"type\": \"ev\n" + event(2) + "\n" +
                           event(3).substr(0, 50));
    auto reader = Reader::open(file.path()).value();
    EXPECT_EQ(reader.moments().size(), 2U);
    ASSERT_EQ(reader.problems().size(), 2U);
    EXPECT_TRUE(reader.problems()[0].cause.contains("damaged in line 3"));
    EXPECT_TRUE(reader.problems()[1].cause.contains("cut short in line 5"));

    file.append(event(3).substr(50) + "\n");
    EXPECT_EQ(reader.refresh(), true);
    EXPECT_EQ(reader.moments().size(), 3U);
    EXPECT_EQ(reader.problems().size(), 1U);
}

TEST(Mpiptop, ANewerVersionIsRefused) {
    EXPECT_TRUE(refusal_of(R"({"type": "metadata", "data": {"version": 2, "ranks": []}})").contains("newer"));
}

}  // namespace
}  // namespace ranktop::store
