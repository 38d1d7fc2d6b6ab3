#pragma once

#include <span>
#include <string>

#include "model/rank_set.hpp"

// Ranks and hosts that are scattered over a large job would take pages to list.
namespace ranktop {

/// As `compress_hosts`, or if that is longer than a line, the first few: `n[1,4,9] and 3000 more hosts`.
std::string brief_hosts(std::span<const std::string> hosts);

/// Likewise: `0,2,4 and 49997 more`.
std::string brief_ranks(const RankSet& ranks);

/// For a page's script, which marks what holds a rank: all of them, or of over 1,000 ranges only their span.
std::string ranks_for_script(const RankSet& ranks);

}  // namespace ranktop
