#pragma once

#include <optional>

namespace ranktop {

/// What the destination of some text can show.
struct TextStyle {
    bool colour = false;
    bool unicode = false;
    std::optional<int> width;  ///< Absent for a pipe or a file, where nothing is shortened or wrapped.
    int colour_count = 256;    ///< Counts only with `colour`.
};

/// Asks the descriptor and the environment: NO_COLOR, TERM and the locale. A pipe gets plain text.
TextStyle detect_text_style(int descriptor);

/// Whether LC_ALL, LC_CTYPE or LANG names UTF-8, whether or not that locale is installed.
bool locale_names_utf8();

/// Whether NO_COLOR is set and not empty.
bool colour_is_declined();

}  // namespace ranktop
