#pragma once

#include "analysis/profile/differences.hpp"
#include "analysis/profile/waiting.hpp"

namespace ranktop {

/// Shares are of all samples.
struct Hotspot {
    Frame function;
    double own = 0;    ///< As the innermost frame.
    double total = 0;  ///< With its callees.
};

/// What is told of a profile in words.
struct ProfileSummary {
    std::vector<Hotspot> hotspots;  ///< By their own time.
    std::map<int, RankWaiting> waiting;
    std::vector<FunctionSpread> differences;
};

ProfileSummary summarize_profile(const Profile& profile, std::size_t function_limit);

}  // namespace ranktop
