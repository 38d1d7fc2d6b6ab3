#pragma once

#include <vector>

#include "analysis/profile/share_range.hpp"
#include "analysis/profile/sites.hpp"
#include "model/rank_set.hpp"

namespace ranktop {

/// A function that takes, with its callees, more of some ranks' time than of others'.
struct FunctionSpread {
    Frame function;
    RankShare least;
    RankShare most;
    double median = 0;
    RankSet high;  ///< The ranks that are nearer to the most than to the least.
};

/// The widest first, without those that chance could explain. Of a chain of calls that differ alike, only one
/// is listed. Wall time is that of main threads; the other modes take all threads of a rank's own process.
std::vector<FunctionSpread> differences_between_ranks(const Profile& profile, const Sites& functions,
                                                      std::size_t limit);

}  // namespace ranktop
