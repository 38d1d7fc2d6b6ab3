#include "analysis/rank_sets.hpp"

#include <algorithm>

namespace ranktop {

RankSet united(std::vector<RankSet::Range> ranges) {
    if (!std::ranges::is_sorted(ranges, {}, &RankSet::Range::first))
        std::ranges::sort(ranges, {}, &RankSet::Range::first);
    RankSet ranks;
    for (const auto range : ranges) ranks.insert(range);
    return ranks;
}

RankSet common_ranks(const RankSet& left, const RankSet& right) {
    if (left.ranges().size() > right.ranges().size()) return common_ranks(right, left);
    RankSet common;
    const auto others = right.ranges();
    for (const auto [first, last] : left.ranges()) {
        auto other = std::ranges::lower_bound(others, first, {}, &RankSet::Range::last);
        for (; other != others.end() && other->first <= last; ++other)
            common.insert(RankSet::Range{std::max(first, other->first), std::min(last, other->last)});
    }
    return common;
}

}  // namespace ranktop
