#include "base/breath.hpp"

#include <gtest/gtest.h>

#include "base/clock.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;

void work_for(Duration time) {
    for (const auto end = Clock::now() + time; Clock::now() < end;) breathe();
}

TEST(Breath, AttendsDuringLongWorkButNotFromWithinItselfOrWhileHeld) {
    int entered = 0;
    int left = 0;
    const Breathing breathing([&] {
        EXPECT_EQ(entered++, left);
        work_for(10ms);
        ++left;
    });
    for (const auto end = Clock::now() + 30s; left < 2 && Clock::now() < end;) breathe();
    EXPECT_EQ(left, 2);
    const Breathing held({});
    work_for(10ms);
    EXPECT_EQ(entered, 2);
}

}  // namespace
}  // namespace ranktop
