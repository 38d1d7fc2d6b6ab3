#include "node/profile/ledger.hpp"

#include <set>

#include <gtest/gtest.h>

namespace ranktop::profile {
namespace {

using namespace std::chrono_literals;
using sample::Glance;

const Clock::time_point start(1000s);
const Schedule schedule(100, 1s, start, WallClock::time_point(5000s));
const Stack busy({FrameRef({.function = "busy"})});
const Stack idle({FrameRef({.function = "idle"})});

void add(Ledger& ledger, Slot number, const Glance& thread) {
    ledger.add(schedule.first() + number, std::span(&thread, 1));
}

std::map<std::string, std::uint64_t> samples_of(const ProcessBatch& batch) {
    std::map<std::string, std::uint64_t> samples;
    for (const auto& count : batch.threads.at(0).counts)
        samples[count.stack.frames().back()->function] = count.samples;
    return samples;
}

TEST(Schedule, ScattersOneMomentOverEachSlot) {
    std::set<long> milliseconds;
    for (Slot slot = schedule.first(); slot < schedule.end(); ++slot) {
        EXPECT_EQ(schedule.oldest_at(schedule.due(slot)), slot - 1);
        milliseconds.insert((schedule.due(slot) - start) % 10ms / 1ms);
    }
    EXPECT_EQ(schedule.end() - schedule.first(), 100);
    EXPECT_EQ(milliseconds.size(), 10U);
}

TEST(Schedule, IsTheSameOnHostsThatBootedAndJoinedAtOtherTimes) {
    const Schedule other(100, {}, Clock::time_point(7s), WallClock::time_point(5000s + 123ms));
    EXPECT_EQ(other.due(other.first()) - Clock::time_point(7s) + 123ms, schedule.due(other.first()) - start);
}

TEST(Ledger, AccountsForEachSlotOnce) {
    Ledger ledger({}, schedule);
    add(ledger, 10, {.stack = busy});
    add(ledger, 14, {.withheld = true});
    EXPECT_EQ(ledger.take(schedule.first() + 20).tally, (SampleTally{.taken = 2, .late = 8, .unread = 1}));
    add(ledger, 19, {.stack = busy});
    add(ledger, 20, {.stack = busy});
    EXPECT_EQ(ledger.take(schedule.first() + 500).tally, (SampleTally{.taken = 1, .late = 79}));
}

TEST(Ledger, AProcessThatHasEndedMissesNothing) {
    Ledger ledger({}, schedule);
    add(ledger, 0, {.stack = busy});
    ledger.add_failure({.cause = "has exited"});
    EXPECT_FALSE(ledger.awaits(schedule.end() - 1));
    EXPECT_EQ(ledger.take(schedule.end()).tally, SampleTally{.taken = 1});
}

TEST(Ledger, ChargesRunningStacksWithTheCpuTimeThatWasUsed) {
    Ledger ledger({.mode = ProfileMode::cpu}, schedule);
    // It has a quarter of a CPU for 80 slots, and then sleeps.
    for (int slot = 0; slot < 100; ++slot) {
        add(ledger, slot,
            {.main = true,
             .running = slot <= 80,
             .cpu_nanoseconds = std::min(slot, 80) * 2'500'000,
             .stack = slot <= 80 ? busy : idle});
    }
    EXPECT_EQ(samples_of(ledger.take(0)), (std::map<std::string, std::uint64_t>{{"busy", 21}, {"idle", 0}}));
}

TEST(Ledger, ASpanBridgesMissedSamplesButNotTimeThatDoesNotCount) {
    Ledger ledger({.mode = ProfileMode::gil, .timeline = true}, schedule);
    for (const Slot slot : {0, 3, 4, 5}) add(ledger, slot, {.gil = slot != 4, .stack = busy});
    const auto at = [](Slot number) { return schedule.start_us(schedule.first() + number); };
    EXPECT_EQ(ledger.take(0).threads.at(0).spans,
              (std::vector<StackSpan>{{busy, at(0), at(4)}, {busy, at(5), at(6)}}));
}

}  // namespace
}  // namespace ranktop::profile
