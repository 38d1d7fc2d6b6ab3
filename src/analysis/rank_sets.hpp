#pragma once

#include <vector>

#include "model/rank_set.hpp"

namespace ranktop {

/// The ranks of ranges that come in any order. For many, this is far quicker than inserting each.
RankSet united(std::vector<RankSet::Range> ranges);

/// The ranks that are in both.
RankSet common_ranks(const RankSet& left, const RankSet& right);

}  // namespace ranktop
