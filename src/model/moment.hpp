#pragma once

#include "base/clock.hpp"
#include "model/verdict.hpp"

namespace ranktop {

/// What a timeline shows of one sample.
struct Moment {
    WallClock::time_point time;
    int ranks = 0;
    int apart = 0;         ///< How many are outside the largest group.
    bool changed = false;  ///< Whether a rank is elsewhere than in the sample before.
    Verdict::Kind verdict = Verdict::Kind::unknown;  ///< On the few seconds that end here.

    /// From 0, when all ranks are at one place, to nearly 1, when no two are.
    [[nodiscard]] double divergence() const { return ranks > 0 ? static_cast<double>(apart) / ranks : 0; }
    bool operator==(const Moment&) const = default;
};

}  // namespace ranktop
