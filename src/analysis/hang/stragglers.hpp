#pragma once

#include <optional>
#include <span>

#include "analysis/hang/standing.hpp"

namespace ranktop::hang {

struct Stragglers {
    RankSet ranks;
    double their_waiting = 0;  ///< The share of the looks that found them waiting.
    double others_waiting = 0;
};

/// The ranks that the others were found waiting for, early and late in the looks, and beyond chance.
std::optional<Stragglers> find_stragglers(std::span<const Standing> standings);

}  // namespace ranktop::hang
