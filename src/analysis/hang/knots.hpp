#pragma once

#include <span>
#include <vector>

#include "analysis/hang/parties.hpp"

namespace ranktop::hang {

/// Parties that wait only for each other, so that nothing outside can free them.
using Knot = std::vector<const Party*>;

/// `size` is the job's. A party whose peers are unknown counts as waiting for every other rank.
std::vector<Knot> find_knots(std::span<const Party> parties, int size);

}  // namespace ranktop::hang
