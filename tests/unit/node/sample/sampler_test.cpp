#include "node/sample/sampler.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "node/native/scratch_folder.hpp"
#include "node/sample/targets.hpp"

namespace ranktop {
namespace {

class Sampling : public testing::Test {
protected:
    Process sample(ProcessId id, Extras extras = {}) {
        return sampler.sample(std::span(&id, 1), {.extras = extras}, generous_deadline()).front();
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
    EXPECT_TRUE(first.command.view().ends_with(" rest"));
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
    for (const std::string expected : {"read ", "<module> ", "read "}) {
        child.read_line();
        ASSERT_TRUE(child.reaches('S'));
        EXPECT_TRUE(stack_of(child.id()).ends_with(expected));
        EXPECT_TRUE(stack_of(child.id()).ends_with(expected));
        ASSERT_TRUE(child.send_line());
    }
}

TEST_F(Sampling, NativeFramesComeAndGoOnRequestWhileAThreadRests) {
    auto child = run_target("python_cases.py", "rest");
    child.read_line();
    ASSERT_TRUE(child.reaches('S'));
    const auto stack = [&](bool native) {
        return sample(child.id(), {.native = native}).threads.at(0).stack;
    };
    EXPECT_EQ(functions(stack(false)), "<module> rest ");
    const auto first = stack(true);
    EXPECT_EQ(first.frames().back()->kind, FrameKind::native);
    EXPECT_EQ(first.frames().data(), stack(true).frames().data());
    EXPECT_EQ(functions(stack(false)), "<module> rest ");
}

TEST_F(Sampling, ALibraryThatTakesTheAddressesOfAnotherHasItsOwnFrames) {
    const ScratchFolder folder;
    const std::array libraries{folder.build("one.so", "-O2 -shared -fPIC"),
                               folder.build("two.so", "-O2 -shared -fPIC")};
    auto child = Child::running({folder.build("cases", "-O2"), "swap_libraries", libraries[0], libraries[1]});
    for (const auto& library : libraries) {
        child.read_line();
        ASSERT_TRUE(child.reaches('S'));
        const auto stack = sample(child.id()).threads.at(0).stack;
        const auto frame =
            std::ranges::find(stack.frames(), "read_line", [](const auto& one) { return one->function; });
        ASSERT_NE(frame, stack.frames().end()) << functions(stack);
        EXPECT_EQ((*frame)->library, library);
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
    for (int life = 0; life < 4; ++life) {
        const auto child = Child::running(
            {"python3", "-c", "import threading\nfor _ in range(200): threading.Thread(target=int).start()"});
        const auto id = child.id();
        ASSERT_TRUE(eventually([&] {
            const auto process = sample(id, {.native = life % 2 == 1});
            EXPECT_NE(process.error.has_value(), !process.threads.empty());
            return process.state == State::zombie;
        }));
    }
}

}  // namespace
}  // namespace ranktop
