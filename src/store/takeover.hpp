#pragma once

#include <cstdint>
#include <deque>

#include "model/snapshot.hpp"

namespace ranktop::store {

struct SegmentStart {
    std::uint64_t offset = 0;
    WallClock::time_point time;
};

/// What a writer carries on from.
struct Takeover {
    std::uint64_t bytes = 0;  ///< To keep. What follows is part of a frame whose writer was stopped.
    std::size_t samples = 0;
    std::deque<SegmentStart> segments;
};

/// Looks at an open file without changing it. Fails, with the code EEXIST, unless it is empty or a recording
/// of the job of `first` that no process of this host is writing.
Result<Takeover> plan_takeover(int descriptor, std::uint64_t size, const Snapshot& first);

}  // namespace ranktop::store
