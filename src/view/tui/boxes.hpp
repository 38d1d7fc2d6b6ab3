#pragma once

#include "view/tui/layout.hpp"
#include "view/tui/search.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {

struct BoxState {
    int scroll = 0;
    bool selected = false;
    const Row* cursor = nullptr;
    const Search* search = nullptr;
    std::size_t rows_before = 0;  ///< For a column that holds only the rows in sight: how many it leaves out.
    std::size_t rows_after = 0;
};

/// Draws a column in a box of `width` cells, to the right of what the grid's lines hold so far.
void append_box(Grid& grid, const Layout& layout, int width, const Column& column, const BoxState& state,
                const Glyphs& glyphs);

}  // namespace ranktop::tui
