#pragma once

#include <string_view>

#include "view/text/glyphs.hpp"

namespace ranktop::cluster {

/// The cells of the map. They differ in shape, so that the map reads without colour.
struct Marks {
    std::string_view mine, held, hidden, suspended, shared, free, stranded, unknown;
    std::string_view reserved, maintenance, drained, down;
    std::string_view same_job;
    const Glyphs* glyphs;
};

inline const Marks& marks_for(bool unicode) {
    static constexpr Marks wide{"◆", "■", "□", "s", "▒", "·", "!",
                                "?", "r", "m", "d", "×", "─", &unicode_glyphs};
    static constexpr Marks ascii{"@", "#", "o", "s", "%", ".", "!",
                                 "?", "r", "m", "d", "x", "-", &ascii_glyphs};
    return unicode ? wide : ascii;
}

}  // namespace ranktop::cluster
