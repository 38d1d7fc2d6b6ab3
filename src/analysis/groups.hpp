#pragma once

#include <optional>
#include <vector>

#include "base/memo.hpp"
#include "model/rank_set.hpp"
#include "model/snapshot.hpp"

namespace ranktop {

/// Why a process has no stack.
struct Hole {
    State state = State::missing;
    Error reason;

    bool operator==(const Hole&) const = default;
};

/// Ranks whose leading threads have the same steady stack, or that lack one for the same reason. It points
/// into the snapshot it was made from.
struct Group {
    RankSet ranks;
    std::vector<const Rank*> members;  ///< In rank order, and never empty.
    Stack stack;                       ///< The steady one. Empty for a hole.
    std::optional<Hole> hole;
    bool has_children = false;  ///< Whether any member has.
    Duration still_for{};       ///< How long no member has moved.
    bool odd = false;  ///< At most half the size of the largest, while most ranks are in larger groups.
    Memo memo;         ///< For what takes a pass over the members, as a screen asks again at each key.
};

/// A partition of the snapshot's ranks: the largest group first, then by lowest rank.
std::vector<Group> group_ranks(const Snapshot& snapshot);

/// The same, with holes after all groups that have a stack.
std::vector<Group> group_ranks_holes_last(const Snapshot& snapshot);

/// The group that `rank` would form alone, with its whole stack.
Group group_of_one(const Rank& rank);

/// Nothing if the process has a stack.
std::optional<Hole> hole_of(const Process& process);

}  // namespace ranktop
