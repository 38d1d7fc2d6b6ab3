#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/comm.hpp"

namespace ranktop::comm {

inline constexpr std::size_t max_listed_messages = 64;

/// Ranks in any order as ranges. Empty if one is negative, which stands for unknown, or if they are so
/// scattered that the list would weigh on every reply.
std::vector<RankSet::Range> as_members(std::span<const int> ranks);

/// A process may use several libraries.
inline void add_traffic(Comm& comm, std::uint64_t count) {
    comm.traffic = comm.traffic.value_or(0) + count;
}

/// Orders messages as `Comm` promises, drops repeats, and cuts a long list, which it notes among the gaps.
void tidy_messages(Comm& comm);

}  // namespace ranktop::comm
