#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/rank_set.hpp"
#include "model/snapshot.hpp"
#include "model/stack_memo.hpp"

namespace ranktop {

/// Follows where each rank is from one snapshot to the next. A place is a number that stands for the
/// Python frames of its leading thread, or else the steady part of that stack, or else its state.
class Places {
public:
    struct OfRank {
        int rank = 0;
        std::uint64_t place = 0;
        bool moved = false;  ///< False the first time that the rank is seen.
    };

    /// In the order of the snapshot's ranks. Valid until the next call.
    std::span<const OfRank> advance(const Snapshot& snapshot);

private:
    std::uint64_t place_of(const Process& process);

    StackMemo<std::uint64_t> known_;
    std::vector<OfRank> now_, before_;
};

/// Ranks that are at one place.
struct PlaceGroup {
    RankSet ranks;
    Stack stack;                   ///< Empty if they have none.
    State state = State::missing;  ///< Of the first of them.
};

/// The largest first, then by lowest rank.
std::vector<PlaceGroup> group_places(const Snapshot& snapshot);

/// The group that a rank would form alone.
PlaceGroup place_group_of(const Rank& rank);

/// The one that has most ranks. Of several, the one that gets there first.
std::uint64_t commonest_place(std::span<const Places::OfRank> places);

/// How many ranks are elsewhere.
int count_apart(std::span<const Places::OfRank> places);

/// How many ranks have no live process.
int count_gone(const Snapshot& snapshot);

/// Folds `part` into a hash of a sequence.
std::uint64_t extend_hash(std::uint64_t hash, std::uint64_t part);

}  // namespace ranktop
