#pragma once

#include <cstdint>

namespace ranktop::procfs {

/// When a process started by the wall clock, from its start time in clock ticks. The same ticks always give
/// the same answer.
double seconds_since_epoch(std::uint64_t start_time);

}  // namespace ranktop::procfs
