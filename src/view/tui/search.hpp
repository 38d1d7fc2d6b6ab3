#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "view/text/stacks/rows.hpp"

namespace ranktop::tui {

/// Looks for a text, whatever the case of its ASCII letters. An empty one matches nothing.
class Search {
public:
    /// The snapshot gives the source of frames, and must outlive the search.
    Search(std::string_view text, const Snapshot& snapshot) : text_(text), snapshot_(&snapshot) {}

    /// The row if it matches, or the first or last matching frame that it hides.
    [[nodiscard]] std::optional<RowId> match_in(const Row& row, bool backwards = false) const;

    /// `line` shows `row`. Marks the matches in it, or its start if they are out of sight.
    [[nodiscard]] Line highlight(const Line& line, const Row& row) const;

private:
    [[nodiscard]] std::size_t find_in(std::string_view text, std::size_t from = 0) const;
    [[nodiscard]] bool matches(const Frame& frame) const;

    std::string text_;
    const Snapshot* snapshot_;
};

}  // namespace ranktop::tui
