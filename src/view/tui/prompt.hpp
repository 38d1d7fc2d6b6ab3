#pragma once

#include <string>

#include "view/tui/key_table.hpp"
#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {

/// A line that the user is typing in place of the key bar.
struct Prompt {
    Action action = Action::search;  ///< What it is for: a search, a rank or a time, or ranks to choose.
    std::string text;
    std::string complaint;  ///< Why the text was refused.

    /// Takes characters, Backspace and Ctrl-U, and ignores other keys.
    void edit(char32_t code);

    [[nodiscard]] Line line(int width, const Glyphs& glyphs) const;
};

}  // namespace ranktop::tui
