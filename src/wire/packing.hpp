#pragma once

#include <memory>
#include <vector>

#include "model/packed_ranks.hpp"

namespace ranktop::wire {

/// Nothing of a rank is lost.
std::shared_ptr<const PackedRanks> pack(const std::vector<Rank>& ranks);

}  // namespace ranktop::wire
