#pragma once

#include <string>
#include <string_view>

#include "view/text/ink.hpp"

namespace ranktop {

/// Turns the style on, from plain, on a terminal with so many colours. Empty if it looks plain there.
std::string escape_sequence(Style style, int colour_count);

inline constexpr std::string_view escape_to_plain = "\x1b[0m";

}  // namespace ranktop
