#pragma once

#include <cstdint>
#include <string_view>

namespace ranktop {

/// What a piece of text means. `appearance_of` turns it into colours.
enum class Ink : std::uint8_t { plain, muted, accent, good, odd, error, selected, match, native, first_file };

inline constexpr int file_ink_count = 8;
inline constexpr int ink_count = static_cast<int>(Ink::first_file) + file_ink_count;

/// The same for a file in every view and every run.
Ink ink_of_file(std::string_view path);

struct Style {
    Ink ink = Ink::plain;
    bool bold = false;

    bool operator==(const Style&) const = default;
};

/// Colours are the terminal's numbers, and -1 is its default.
struct Appearance {
    int foreground = -1;
    int background = -1;
    bool dim = false;
    bool reverse = false;
    bool underline = false;
};

/// For a terminal with so many colours, 0 for none. Legible on both light and dark backgrounds.
Appearance appearance_of(Ink ink, int colour_count);

}  // namespace ranktop
