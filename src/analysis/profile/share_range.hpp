#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace ranktop {

/// A part of a rank's time. Where several threads count, it can exceed 1.
struct RankShare {
    int rank = 0;
    double share = 0;
};

inline double share_of(std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// The ranks with the smallest and the largest share of something, among those that were added.
struct ShareRange {
    RankShare least{.share = std::numeric_limits<double>::infinity()};
    RankShare most;
    std::size_t count = 0;

    void add(RankShare one) {
        if (one.share < least.share) least = one;
        if (count++ == 0 || one.share > most.share) most = one;
    }
};

}  // namespace ranktop
