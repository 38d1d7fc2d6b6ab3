#pragma once

#include <cstddef>
#include <vector>

#include "view/tui/browser.hpp"
#include "view/tui/key_table.hpp"
#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {

/// Names the columns to the left and to the right of those in sight.
Line hidden_columns_line(const Browser& browser, int width, const Glyphs& glyphs);

/// The selected frame's place and its source, in one line or two.
std::vector<Line> source_pane(const Row* row, Size size, const Glyphs& glyphs);

/// The views, and as many keys as fit.
struct KeyBar {
    /// A click from the end of the button before up to `end` is as good as the key.
    struct Button {
        int end = 0;
        char32_t code = 0;
    };

    Line line;
    std::vector<Button> buttons;
};

/// `active` are the actions whose switch is on.
KeyBar key_bar(Mode mode, std::size_t view, std::span<const Action> active, int width);

/// A key and its meaning, as the bar shows them.
Line key_hint(std::string_view key, std::string_view meaning);

}  // namespace ranktop::tui
