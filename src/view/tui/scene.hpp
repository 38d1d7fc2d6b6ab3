#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/stack_tree.hpp"
#include "view/text/stacks/rows.hpp"
#include "view/tui/blame.hpp"

namespace ranktop::tui {

/// A snapshot, and what every view needs to know about it.
struct Scene {
    explicit Scene(std::shared_ptr<const Snapshot> shown);

    /// Its place in `snapshot->ranks`.
    [[nodiscard]] std::optional<std::size_t> index_of(int rank) const;

    /// Its place in `groups`.
    [[nodiscard]] std::optional<std::size_t> group_of(int rank) const;

    /// Where a group parts from the others, as the options ask.
    [[nodiscard]] std::span<const Parting> partings(std::size_t group, const RowOptions& options) const;

    [[nodiscard]] const Line& facts(const Glyphs& glyphs) const;

    /// One cell: that of a culprit if the rank is one, and otherwise that of its group. It must be known.
    [[nodiscard]] Line mark_of_rank(int rank, const Glyphs& glyphs) const;

    std::shared_ptr<const Snapshot> snapshot;
    std::vector<Group> groups;  ///< The largest first, and holes last.
    StackTree tree;
    std::vector<std::size_t> group_by_index;  ///< For each of `snapshot->ranks`.
    Blame blame;
    Memo memo;
};

}  // namespace ranktop::tui
