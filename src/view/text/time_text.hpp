#pragma once

#include <string>

#include "base/clock.hpp"

// Times of day, in the local zone.
namespace ranktop {

/// `03:12:45`.
std::string clock_text(WallClock::time_point time);

/// `2026-05-01 03:12:45`.
std::string date_time_text(WallClock::time_point time);

/// `20260501-031245`.
std::string file_name_time(WallClock::time_point time);

/// `2026-05-01T03:12:45.250+02:00`.
std::string iso_time(WallClock::time_point time);

}  // namespace ranktop
