#pragma once

#include <algorithm>
#include <chrono>
#include <climits>

namespace ranktop {

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Deadline = Clock::time_point;
using WallClock = std::chrono::system_clock;

inline Duration from_seconds(double seconds) {
    return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

inline double to_seconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

/// The timeout for poll(). It rounds up, so that a wait never ends early and spins.
inline int milliseconds_until(Deadline deadline) {
    const auto now = Clock::now();
    if (deadline <= now) return 0;
    const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(deadline - now).count();
    return static_cast<int>(std::min<long>(left + 1, INT_MAX));
}

}  // namespace ranktop
