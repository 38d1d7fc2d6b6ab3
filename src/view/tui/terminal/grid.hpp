#pragma once

#include <vector>

#include "view/text/line.hpp"

namespace ranktop::tui {

struct Size {
    int width = 0;
    int height = 0;

    bool operator==(const Size&) const = default;
};

/// A whole screen: a line for each row, every one exactly as wide as the screen.
using Grid = std::vector<Line>;

/// Cuts or pads the line to exactly `width` cells.
Line fitted(const Line& line, int width, const Glyphs& glyphs);

/// Exactly `width` cells with `right` at the edge. `left` is cut first, down to half of the width.
Line spread(const Line& left, const Line& right, int width, const Glyphs& glyphs);

/// The same text in one ink.
Line inked(const Line& line, Ink ink);

}  // namespace ranktop::tui
