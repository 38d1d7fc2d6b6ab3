#pragma once

#include <array>
#include <string_view>

#include "view/text/glyphs.hpp"

namespace ranktop::tui {

/// The marks that only the screen draws. Each is one cell wide.
struct Marks {
    std::string_view culprit, pointer, recording;
    std::string_view above, below;  ///< After a figure that is far from those of the other ranks.
    std::string_view growing;
    std::string_view join_down, join_up, crossing;
    std::array<std::string_view, 8> bars;      ///< From the lowest.
    std::array<std::string_view, 5> verdicts;  ///< On a timeline, in the order of Verdict::Kind.
};

inline constexpr Marks unicode_marks{
    .culprit = "■",
    .pointer = "▲",
    .recording = "●",
    .above = "▲",
    .below = "▼",
    .growing = "↗",
    .join_down = "┬",
    .join_up = "┴",
    .crossing = "┼",
    .bars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    .verdicts = {"█", "░", "▒", "━", "·"},
};

inline constexpr Marks ascii_marks{
    .culprit = "#",
    .pointer = "^",
    .recording = "*",
    .above = "^",
    .below = "v",
    .growing = "/",
    .join_down = "+",
    .join_up = "+",
    .crossing = "+",
    .bars = {"_", ".", ":", "-", "=", "+", "*", "#"},
    .verdicts = {"#", "b", "s", "-", "."},
};

inline const Marks& marks_of(const Glyphs& glyphs) {
    return &glyphs == &unicode_glyphs ? unicode_marks : ascii_marks;
}

}  // namespace ranktop::tui
