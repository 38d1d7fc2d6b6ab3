#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/stack_tree.hpp"

namespace ranktop::tui {

/// A snapshot, and what every view needs to know about it.
struct Scene {
    explicit Scene(std::shared_ptr<const Snapshot> shown);

    /// Its place in `snapshot->ranks`.
    [[nodiscard]] std::optional<std::size_t> index_of(int rank) const;

    /// Its place in `groups`.
    [[nodiscard]] std::optional<std::size_t> group_of(int rank) const;

    std::shared_ptr<const Snapshot> snapshot;
    std::vector<Group> groups;  ///< The largest first, and holes last.
    StackTree tree;
    std::vector<std::size_t> group_by_index;  ///< For each of `snapshot->ranks`.
};

}  // namespace ranktop::tui
