#pragma once

#include <string>
#include <string_view>

#include "model/snapshot.hpp"
#include "model/verdict.hpp"

namespace ranktop {

/// How every text of `metrics_text` starts.
inline constexpr std::string_view metrics_start = "# HELP ranktop_";

struct WatchState {
    const Snapshot* snapshot = nullptr;  ///< Null while there is no job.
    Verdict verdict;
    double seconds_without_progress = 0;
    int hangs = 0;
};

/// In Prometheus's text format.
std::string metrics_text(const WatchState& state, WallClock::time_point now);

}  // namespace ranktop
