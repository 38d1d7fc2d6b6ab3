#include "base/unicode.hpp"

#include <array>
#include <bit>

#include <fmt/core.h>

namespace ranktop {
namespace {

bool is_scalar(char32_t character) {
    return character <= 0x10ffff && (character < 0xd800 || character > 0xdfff);
}

}  // namespace

bool steers_terminal(char32_t character) {
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x200e ||
           character == 0x200f || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

std::optional<char32_t> take_utf8(std::string_view& text) {
    constexpr std::array<char32_t, 5> smallest_of_length{0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text.front());
    text.remove_prefix(1);
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) return lead;
    if (length == 1 || length > 4 || text.size() < length - 1) return std::nullopt;

    char32_t character = lead & (0x7fU >> length);
    for (const char byte : text.substr(0, length - 1)) {
        if ((byte & 0xc0) != 0x80) return std::nullopt;
        character = (character << 6) | (byte & 0x3f);
    }
    if (character < smallest_of_length[length] || !is_scalar(character)) return std::nullopt;
    text.remove_prefix(length - 1);
    return character;
}

void append_utf8(std::string& text, char32_t character) {
    if (!is_scalar(character)) character = 0xfffd;
    if (character < 0x80) {
        text += static_cast<char>(character);
        return;
    }
    const int trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    text += static_cast<char>((0xff80U >> trailing) | (character >> (6 * trailing)));
    for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
        text += static_cast<char>(0x80 | ((character >> shift) & 0x3f));
    }
}

std::string printable(std::string_view text) {
    std::string safe;
    safe.reserve(text.size());
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(text.front());
        const auto character = take_utf8(text);
        if (character == U'\t') {
            safe += ' ';
        } else if (character == U'\n') {
            safe += "\\n";
        } else if (character && !steers_terminal(*character)) {
            append_utf8(safe, *character);
        } else if (character && *character >= 0x80) {
            safe += fmt::format("\\u{:04x}", static_cast<unsigned>(*character));
        } else {
            safe += fmt::format("\\x{:02x}", lead);
        }
    }
    return safe;
}

}  // namespace ranktop
