#include "view/text/escapes.hpp"

namespace ranktop {

std::string escape_sequence(Style style, int colour_count) {
    const auto look = appearance_of(style.ink, colour_count);
    const bool has_palette = colour_count >= 256;
    std::string codes;
    if (style.bold) codes += ";1";
    if (look.dim) codes += ";2";
    if (look.underline) codes += ";4";
    if (look.reverse) codes += ";7";
    if (look.foreground >= 0) codes += (has_palette ? ";38;5;" : ";3") + std::to_string(look.foreground);
    if (look.background >= 0) codes += (has_palette ? ";48;5;" : ";4") + std::to_string(look.background);
    return codes.empty() ? codes : "\x1b[" + codes.substr(1) + 'm';
}

}  // namespace ranktop
