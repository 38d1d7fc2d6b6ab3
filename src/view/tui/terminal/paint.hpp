#pragma once

#include <string>

#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {

struct Brush {
    int colour_count = 0;
    bool unicode = false;
    bool spares_last_cell = false;
};

/// The ANSI sequences and text that turn a screen which shows `before` into one that shows `after`.
std::string paint(const Grid& before, const Grid& after, const Brush& brush);

}  // namespace ranktop::tui
