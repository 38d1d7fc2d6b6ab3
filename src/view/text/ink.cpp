#include "view/text/ink.hpp"

#include <array>

#include "base/text.hpp"

namespace ranktop {
namespace {

struct Shades {
    Appearance of_256;
    Appearance of_8;
    Appearance of_none;
};

constexpr int red = 1;
constexpr int green = 2;
constexpr int magenta = 5;
constexpr int cyan = 6;

// The 256-colour shades are of middle luminance, so they stand out from white as well as from black. Of the
// basic eight, yellow is lost on white and blue on black.
constexpr std::array<Shades, ink_count> shades{{
    {},                                                 // plain
    {{244}, {.dim = true}, {.dim = true}},              // muted
    {{32}, {cyan}, {}},                                 // accent
    {{29}, {green}, {}},                                // good
    {{166}, {magenta}, {}},                             // odd
    {{197}, {red}, {}},                                 // error
    {{231, 25}, {.reverse = true}, {.reverse = true}},  // selected
    {{16, 221}, {0, 3}, {.underline = true}},           // match
    {{136}, {}, {}},                                    // native
    {{68}, {cyan}, {}},
    {{30}, {green}, {}},
    {{133}, {magenta}, {}},
    {{64}, {green}, {}},
    {{137}, {}, {}},
    {{98}, {magenta}, {}},
    {{31}, {cyan}, {}},
    {{132}, {}, {}},
}};

}  // namespace

Ink ink_of_file(std::string_view path) {
    std::uint32_t hash = 2166136261;  // FNV-1a, as std::hash may differ between builds.
    for (const char byte : base_name(path)) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619;
    return static_cast<Ink>(static_cast<unsigned>(Ink::first_file) + ((hash >> 16) % file_ink_count));
}

Appearance appearance_of(Ink ink, int colour_count) {
    const auto& choices = shades.at(static_cast<std::size_t>(ink));
    if (colour_count >= 256) return choices.of_256;
    return colour_count >= 8 ? choices.of_8 : choices.of_none;
}

}  // namespace ranktop
