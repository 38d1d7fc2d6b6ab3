#pragma once

#include <ctime>

#include "base/clock.hpp"

namespace ranktop {

/// The time of day, as of the first call and the time that has passed since. It does not jump when the clock
/// is set, so the difference of two is always a true duration.
inline WallClock::time_point steady_wall_time() {
    // Unlike `Clock`, this runs on while a laptop sleeps.
    const auto since_boot = [] {
        timespec time{};
        ::clock_gettime(CLOCK_BOOTTIME, &time);
        return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    };
    static const auto boot = WallClock::now() - since_boot();
    return boot + since_boot();
}

}  // namespace ranktop
