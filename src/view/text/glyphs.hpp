#pragma once

#include <string_view>

namespace ranktop {

/// Every mark that the views draw. Each is one cell wide, except `ellipsis` and `separator`.
struct Glyphs {
    std::string_view ellipsis, separator;
    std::string_view usual, odd, hole, problem;
    std::string_view folded, unfolded, repeat, source, parting, native, wait;
    std::string_view horizontal, vertical, top_left, top_right, bottom_left, bottom_right, branch;
    std::string_view up, down, left, right;
    std::string_view map_usual;
};

inline constexpr Glyphs unicode_glyphs{
    .ellipsis = "…",
    .separator = " · ",
    .usual = "●",
    .odd = "◆",
    .hole = "×",
    .problem = "!",
    .folded = "▸",
    .unfolded = "▾",
    .repeat = "↻",
    .source = "└",
    .parting = "╌",
    .native = "·",
    .wait = "»",
    .horizontal = "─",
    .vertical = "│",
    .top_left = "╭",
    .top_right = "╮",
    .bottom_left = "╰",
    .bottom_right = "╯",
    .branch = "├",
    .up = "↑",
    .down = "↓",
    .left = "←",
    .right = "→",
    .map_usual = "▪",
};

inline constexpr Glyphs ascii_glyphs{
    .ellipsis = "..",
    .separator = " | ",
    .usual = "o",
    .odd = "*",
    .hole = "x",
    .problem = "!",
    .folded = "+",
    .unfolded = "-",
    .repeat = "@",
    .source = ">",
    .parting = "~",
    .native = ".",
    .wait = "=",
    .horizontal = "-",
    .vertical = "|",
    .top_left = "+",
    .top_right = "+",
    .bottom_left = "+",
    .bottom_right = "+",
    .branch = "+",
    .up = "^",
    .down = "v",
    .left = "<",
    .right = ">",
    .map_usual = ".",
};

inline const Glyphs& glyphs_for(bool unicode) {
    return unicode ? unicode_glyphs : ascii_glyphs;
}

}  // namespace ranktop
