#pragma once

#include <vector>

#include "analysis/profile/share_range.hpp"
#include "analysis/profile/sites.hpp"
#include "model/rank_set.hpp"

namespace ranktop {

/// A frame of a flame graph. All figures include its callees.
struct CallNode {
    SiteId site = 0;
    std::uint32_t parent = 0;
    std::vector<std::uint32_t> children;
    std::uint64_t samples = 0;
    std::uint64_t waiting = 0;  ///< Those of its samples that wait for peers.
    RankSet ranks;
    ShareRange shares;
    double chosen = 0;  ///< The mean share of the chosen ranks.
    double rest = 0;    ///< That of all others.
};

/// The stacks of all ranks as one tree. The first node is the root, which has no site.
std::vector<CallNode> call_tree(const Profile& profile, const Sites& sites, const RankSet& chosen);

}  // namespace ranktop
