#include "base/child_process.hpp"

#include <csignal>

#include <gtest/gtest.h>

namespace ranktop {
namespace {

using namespace std::chrono_literals;

Deadline generous() {
    return Clock::now() + 60s;
}

TEST(ChildProcess, GivesBothStreamsAndTheStatus) {
    EventLoop loop;
    const auto result =
        run_command(loop, {.words = {"sh", "-c", "echo out; echo err >&2; exit 7"}}, generous()).value();
    EXPECT_EQ(result.output, "out\n");
    EXPECT_EQ(result.errors, "err\n");
    EXPECT_EQ(result.status, 7);
}

TEST(ChildProcess, AMissingProgramAndADeadlineAreErrors) {
    EventLoop loop;
    EXPECT_EQ(run_command(loop, {.words = {"no-such-program"}}, generous()).error().code, ENOENT);
    EXPECT_EQ(run_command(loop, {.words = {"sleep", "600"}}, Clock::now() + 20ms).error().code, ETIMEDOUT);
}

TEST(ChildProcess, DoesNotInheritTheSignalsThatWeWatch) {
    EventLoop loop;
    const auto watch = loop.on_signal(SIGTERM, [] {});
    EXPECT_EQ(run_command(loop, {.words = {"sh", "-c", "kill $$; exit 0"}}, generous()).value().status,
              128 + SIGTERM);
}

TEST(ChildProcess, InputLargerThanAPipeArrivesWholeAndTheChildEndsWithItsOwner) {
    EventLoop loop;
    const auto input = std::make_shared<const std::string>(1 << 20, 'x');
    std::size_t echoed = 0;
    auto child = ChildProcess::start(loop, {.words = {"sh", "-c", "cat; sleep 600"}},
                                     {.on_output = [&](std::string_view bytes) { echoed += bytes.size(); }})
                     .value();
    child->send(input);
    child->send(input);
    EXPECT_TRUE(loop.run_until([&] { return echoed == 2 * input->size(); }, generous()));
    const int pid = child->pid();
    child.reset();
    EXPECT_EQ(::kill(pid, 0), -1);
}

TEST(EventLoop, ACallbackMayCancelAnother) {
    EventLoop loop;
    std::string order;
    EventLoop::Watch second;
    const auto first = loop.at(Clock::now(), [&] {
        order += '1';
        second.cancel();
    });
    second = loop.at(Clock::now(), [&] { order += '2'; });
    const auto signalled = loop.on_signal(SIGUSR1, [&] { loop.stop(); });
    const auto last = loop.at(Clock::now() + 1ms, [] { std::raise(SIGUSR1); });
    EXPECT_FALSE(loop.run_until([] { return false; }, generous()));
    EXPECT_TRUE(loop.stopped());
    EXPECT_EQ(order, "1");
}

}  // namespace
}  // namespace ranktop
