#pragma once

#include <cstddef>

#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {

/// Rows of the screen. A band for which there is no room has no height.
struct Band {
    int top = 0;
    int height = 0;

    [[nodiscard]] bool contains(int y) const { return y >= top && y < top + height; }
};

/// Puts as many of the lines in the band as it holds.
void put(Grid& grid, Band band, std::span<const Line> lines);
void put(Grid& grid, Band band, const Line& line);

/// Where everything goes. The bands are listed from the top, and cover the screen.
struct Layout {
    Size size;
    Band title, facts, map, problems, banner;
    Band box_top, subtitle, rows, box_bottom;
    Band hidden;  ///< Names the columns that are out of sight.
    Band source, timeline, keys;
    int columns = 1;  ///< How many are in sight.

    [[nodiscard]] int column_left(int column) const { return size.width * column / columns; }
    [[nodiscard]] int column_width(int column) const { return column_left(column + 1) - column_left(column); }
    [[nodiscard]] int column_at(int x) const;

    /// The room for text in the narrowest column.
    [[nodiscard]] int text_width() const;
};

/// The cells that a box's borders and padding take from its width.
inline constexpr int box_margin = 4;

struct LayoutNeeds {
    std::size_t columns = 1;
    int problem_lines = 0;
    bool side_by_side = true;
    bool subtitle = true;
    bool map = true;
    bool source = true;
    int banner_lines = 0;
    bool timeline = false;
};

/// The most lines that the banner gets on a screen of this height.
int banner_room(int height);

Layout compute_layout(Size size, const LayoutNeeds& needs);

}  // namespace ranktop::tui
