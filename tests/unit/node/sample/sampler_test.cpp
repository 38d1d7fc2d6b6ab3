#include "node/sample/sampler.hpp"

#include <gtest/gtest.h>

#include "node/sample/targets.hpp"

namespace ranktop {
namespace {

class Sampling : public testing::Test {
protected:
    Process sample(ProcessId id) {
        return sampler.sample(std::span(&id, 1), {}, generous_deadline()).front();
    }

    std::string stack_of(ProcessId id) {
        const auto process = sample(id);
        return process.error ? process.error->cause : functions(process.threads.front().stack);
    }

    Sampler sampler;
};

TEST_F(Sampling, AnUnchangedStackIsTheSameObject) {
    auto child = run_target("python_cases.py", "rest");
    child.read_line();
    ASSERT_TRUE(child.reaches('S'));
    const auto first = sample(child.id());
    const auto second = sample(child.id());
    ASSERT_EQ(first.threads.size(), 1U);
    EXPECT_EQ(first.threads, second.threads);
    EXPECT_EQ(first.threads[0].stack.frames().data(), second.threads[0].stack.frames().data());
    EXPECT_EQ(first.pid, child.pid());
    EXPECT_GT(first.rss_bytes, 1'000'000U);
    EXPECT_TRUE(first.command.ends_with(" rest"));
}

TEST_F(Sampling, CodeAtAReusedAddressHasItsOwnName) {
    auto child = run_target("python_cases.py", "recompile");
    for (int number = 100; number < 140; ++number) {
        child.read_line();
        ASSERT_TRUE(child.reaches('S'));
        EXPECT_EQ(stack_of(child.id()), "<module> recompile <module> step_" + std::to_string(number) + " ");
        ASSERT_TRUE(child.send_line());
    }
}

TEST_F(Sampling, FollowsExecIntoPythonAndOutOfIt) {
    auto child = Child::running(
        {"sh", "-c", "echo; read x; exec python3 -c \"$0\"",
         "import os; print(flush=True); input(); os.execlp('sh', 'sh', '-c', 'echo; read x')"});
    for (const std::string expected : {"runs no Python", "<module> ", "runs no Python"}) {
        child.read_line();
        ASSERT_TRUE(child.reaches('S'));
        EXPECT_EQ(stack_of(child.id()), expected);
        EXPECT_EQ(stack_of(child.id()), expected);
        ASSERT_TRUE(child.send_line());
    }
}

TEST_F(Sampling, ADeadProcessIsAZombieAndThenMissing) {
    auto child = run_target("python_cases.py", "rest");
    child.read_line();
    const auto id = child.id();
    EXPECT_FALSE(sample(id).error);
    ::kill(child.pid(), SIGKILL);
    ASSERT_TRUE(child.reaches('Z'));
    EXPECT_EQ(sample(id).state, State::zombie);
    EXPECT_TRUE(sample(id).error);
    child.end();
    EXPECT_EQ(sample(id).state, State::missing);
    EXPECT_FALSE(sample(id).pid);
}

TEST_F(Sampling, AReusedPidIsNotTheTarget) {
    auto child = run_target("python_cases.py", "rest");
    child.read_line();
    const auto id = child.id();
    const auto processes =
        sampler.sample(std::array{id, ProcessId{id.pid, id.start_time - 1}, id}, {}, generous_deadline());
    EXPECT_FALSE(processes[0].error);
    EXPECT_EQ(processes[1].state, State::missing);
    EXPECT_EQ(processes[2], processes[0]);
}

TEST_F(Sampling, EverySampleOfAWholeLifeHasAStackOrAReason) {
    for (int life = 0; life < 3; ++life) {
        const auto child = Child::running(
            {"python3", "-c", "import threading\nfor _ in range(200): threading.Thread(target=int).start()"});
        const auto id = child.id();
        ASSERT_TRUE(eventually([&] {
            const auto process = sample(id);
            EXPECT_NE(process.error.has_value(), !process.threads.empty());
            return process.state == State::zombie;
        }));
    }
}

}  // namespace
}  // namespace ranktop
