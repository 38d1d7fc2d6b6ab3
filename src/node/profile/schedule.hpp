#pragma once

#include <cstdint>
#include <optional>

#include "base/clock.hpp"

namespace ranktop::profile {

/// The number of a slot of time, counted from the epoch. Each process is sampled once in each.
using Slot = std::int64_t;

/// When to sample. The moment within a slot is scattered, so that a loop cannot fall into step with it. It is
/// the same for all ranks, on hosts whose clocks agree: a job that waits for its slowest rank is then held up
/// once, and not by each in turn.
class Schedule {
public:
    Schedule(int rate, std::optional<Duration> length, Clock::time_point now, WallClock::time_point wall_now);

    [[nodiscard]] Duration period() const { return period_; }
    [[nodiscard]] Slot first() const { return first_; }
    /// The slot after the last.
    [[nodiscard]] Slot end() const { return end_; }

    [[nodiscard]] Deadline due(Slot slot) const;
    /// The earliest slot that a sample taken at `now` may stand for: it may be one slot late.
    [[nodiscard]] Slot oldest_at(Clock::time_point now) const {
        return (now + wall_offset_).time_since_epoch() / period_ - 1;
    }

    /// In microseconds on the wall clock as it was at the start.
    [[nodiscard]] std::int64_t start_us(Slot slot) const;

private:
    Duration period_;
    Duration wall_offset_;
    Slot first_;
    Slot end_;
};

}  // namespace ranktop::profile
