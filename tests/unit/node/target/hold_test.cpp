#include "node/target/hold.hpp"

#include <sys/epoll.h>
#include <sys/mman.h>

#include <atomic>

#include <gtest/gtest.h>

#include "node/child.hpp"

namespace ranktop::target {
namespace {

struct Counters {
    std::atomic<long> turns;
    std::atomic<long> signals;
};

Counters* counters = nullptr;  // Shared with the child.

void spin() {
    struct sigaction action{};
    action.sa_handler = [](int) { ++counters->signals; };
    ::sigaction(SIGRTMIN, &action, nullptr);
    while (true) ++counters->turns;
}

void poll_forever() {
    epoll_event event{};
    const int epoll = ::epoll_create1(0);
    while (true) {
        ++counters->turns;
        ::epoll_wait(epoll, &event, 1, -1);
    }
}

/// Runs for about as long as it takes to decide on a stop and to make it. Counts each EINTR as a signal.
void poll_briefly() {
    epoll_event event{};
    const int epoll = ::epoll_create1(0);
    while (true) {
        for (int i = 0; i < 2000; ++i) ++counters->turns;
        if (::epoll_wait(epoll, &event, 1, 1) < 0) ++counters->signals;
    }
}

class Hold : public testing::Test {
protected:
    void start(void (*body)()) {
        counters = static_cast<Counters*>(
            ::mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
        child.emplace(body);
        process = child->directory();
        task = procfs::Task::open(*process, child->pid());
        ASSERT_TRUE(eventually([] { return counters->turns > 0; }));
    }

    static bool advances() {
        const long before = counters->turns;
        return eventually([&] { return counters->turns != before; });
    }

    /// Whether the child stood still for a time in which it would count thousands of turns.
    static bool stands_still() {
        const long before = counters->turns;
        const auto end = Clock::now() + std::chrono::microseconds(50);
        while (Clock::now() < end && counters->turns == before) continue;
        return counters->turns == before;
    }

    std::optional<Child> child;
    std::optional<procfs::ProcessDir> process;
    std::optional<procfs::Task> task;
};

TEST_F(Hold, ARunningThreadIsNotBlocked) {
    start(spin);
    EXPECT_FALSE(while_blocked(*task, [](const auto&) {}));
}

TEST_F(Hold, ABlockedThreadThatWakesMeanwhileSpoilsTheCopy) {
    start(poll_forever);
    EXPECT_TRUE(eventually([&] { return while_blocked(*task, [](const auto&) {}).has_value(); }));
    EXPECT_FALSE(while_blocked(*task, [&](const auto&) {
        ::kill(child->pid(), SIGSTOP);
        EXPECT_TRUE(child->reaches('T'));
    }));
}

TEST_F(Hold, APreemptedThreadStandsStill) {
    start(spin);
    for (int round = 0; round < 50; ++round) {
        bool still = false;
        ASSERT_TRUE(eventually([&] { return while_preempted(*task, [&] { still = stands_still(); }); }));
        EXPECT_TRUE(still);
    }
    EXPECT_FALSE(while_preempted(*task, [] { EXPECT_TRUE(advances()); }));
}

TEST_F(Hold, AStoppedThreadStandsStillAndThenGoesOn) {
    start(spin);
    EXPECT_TRUE(while_stopped(*task, generous_deadline(), [&](const auto&) {
        EXPECT_EQ(child->state(), 't');
        EXPECT_TRUE(stands_still());
    }));
    EXPECT_TRUE(advances());
}

TEST_F(Hold, AThreadInEpollWaitIsNotStopped) {
    start(poll_forever);
    ASSERT_TRUE(child->reaches('S'));
    EXPECT_FALSE(while_stopped(*task, generous_deadline(), [](const auto&) {}));
    ASSERT_TRUE(child->reaches('S'));
    EXPECT_EQ(counters->turns, 1);
}

TEST_F(Hold, AThreadThatEntersEpollWaitAsItIsStoppedGetsNoEintr) {
    start(poll_briefly);
    int stops = 0;
    EXPECT_TRUE(eventually([&] {
        stops += while_stopped(*task, generous_deadline(), [](const auto&) {}) ? 1 : 0;
        return stops >= 120;
    }));
    EXPECT_TRUE(advances());
    EXPECT_EQ(counters->signals, 0);
}

TEST_F(Hold, ASleepThatIsStoppedGoesOn) {
    start([] {
        ++counters->turns;
        ::sleep(3600);
    });
    ASSERT_TRUE(child->reaches('S'));
    EXPECT_TRUE(while_stopped(*task, generous_deadline(), [](const auto&) {}));
    EXPECT_TRUE(child->reaches('S'));
}

TEST_F(Hold, NoSignalIsLostInAStop) {
    start(spin);
    std::atomic<long> sent = 0;
    {
        const std::jthread sender([&](const std::stop_token& stop) {
            while (!stop.stop_requested()) {
                if (sent - counters->signals < 100 && ::sigqueue(child->pid(), SIGRTMIN, {}) == 0) ++sent;
            }
        });
        int stops = 0;
        EXPECT_TRUE(eventually([&] {
            stops += while_stopped(*task, generous_deadline(), [](const auto&) {}) ? 1 : 0;
            return stops >= 200;
        }));
    }
    EXPECT_TRUE(eventually([&] { return counters->signals == sent; })) << counters->signals << " of " << sent;
}

TEST_F(Hold, AProcessThatIsToldToStopMeanwhileStaysStopped) {
    start(spin);
    EXPECT_TRUE(
        while_stopped(*task, generous_deadline(), [&](const auto&) { ::kill(child->pid(), SIGSTOP); }));
    EXPECT_TRUE(child->reaches('T'));
}

TEST_F(Hold, AStopThatIsGivenUpLeavesTheThreadFree) {
    start(spin);
    for (int round = 0; round < 20; ++round) {
        std::ignore = while_stopped(*task, Clock::now(), [](const auto&) {});
        EXPECT_TRUE(advances());
    }
}

TEST_F(Hold, TheThreadGoesOnIfWeAreKilledInTheStop) {
    start(spin);
    Child reader(
        [&] { std::ignore = while_stopped(*task, generous_deadline(), [](const auto&) { ::pause(); }); });
    ASSERT_TRUE(child->reaches('t'));
    reader.end();
    EXPECT_TRUE(advances());
}

}  // namespace
}  // namespace ranktop::target
