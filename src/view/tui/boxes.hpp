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
};

/// Draws a column in a box of `width` cells, to the right of what the grid's lines hold so far.
void append_box(Grid& grid, const Layout& layout, int width, const Column& column, const BoxState& state,
                const Glyphs& glyphs);

}  // namespace ranktop::tui
