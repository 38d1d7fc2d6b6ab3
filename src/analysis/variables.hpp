#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/process.hpp"
#include "model/rank_set.hpp"

namespace ranktop {

/// A thread, and the rank that it or its process belongs to.
struct RankThread {
    int rank = 0;
    const Thread* thread = nullptr;
};

/// One variable across threads that have the same Python frames. It points into them.
struct Spread {
    struct Value {
        const Variable* variable = nullptr;
        RankSet ranks;
    };

    std::size_t depth = 0;      ///< Of its frame, among all frames of the stack.
    std::vector<Value> values;  ///< Never empty. The one on most ranks first, then by lowest rank.
    RankSet unset;              ///< The ranks that lack it, though other variables of theirs were read.

    [[nodiscard]] const Variable& variable() const { return *values.front().variable; }
    [[nodiscard]] bool differs() const { return values.size() > 1 || !unset.empty(); }

    /// It differs, and not just by holding each rank's own number.
    [[nodiscard]] bool is_telling() const;
};

/// By frame, and within one those that differ first, the fewest values foremost. `threads` are in rank order
/// and share the Python frames of `stack`.
std::vector<Spread> spread_variables(const Stack& stack, std::span<const RankThread> threads);

/// The depth of each Python frame, which turns `Variable::frame` into a place in the stack.
std::vector<std::size_t> python_depths(const Stack& stack);

}  // namespace ranktop
