#include "node/profile/schedule.hpp"

#include <limits>

namespace ranktop::profile {
namespace {

using namespace std::chrono_literals;

std::uint64_t scatter(std::uint64_t number) {
    for (int round = 0; round < 3; ++round) number = (number ^ number >> 31) * 0x9e3779b97f4a7c15;
    return number >> 16;
}

}  // namespace

Schedule::Schedule(int rate, std::optional<Duration> length, Clock::time_point now,
                   WallClock::time_point wall_now)
    : period_(Duration(1s) / rate),
      wall_offset_(wall_now.time_since_epoch() - now.time_since_epoch()),
      first_(wall_now.time_since_epoch() / period_),
      end_(std::numeric_limits<Slot>::max()) {
    if (due(first_) < now) ++first_;
    if (length) end_ = first_ + std::max<Slot>((*length + period_ / 2) / period_, 1);
}

Deadline Schedule::due(Slot slot) const {
    return Deadline(slot * period_ - wall_offset_ + Duration(scatter(slot) % period_.count()));
}

std::int64_t Schedule::start_us(Slot slot) const {
    return slot * period_ / 1us;
}

}  // namespace ranktop::profile
