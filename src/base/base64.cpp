#include "base/base64.hpp"

#include <array>
#include <cstdint>

namespace ranktop {
namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint8_t invalid = 0xff;

constexpr auto values = [] {
    std::array<std::uint8_t, 256> table{};
    table.fill(invalid);
    for (std::size_t i = 0; i < alphabet.size(); ++i) table[static_cast<unsigned char>(alphabet[i])] = i;
    table['-'] = table['+'];
    table['_'] = table['/'];
    return table;
}();

}  // namespace

std::string encode_base64(std::string_view bytes) {
    std::string text((bytes.size() * 4 + 2) / 3, '\0');
    char* letter = text.data();
    const auto byte = [&](std::size_t at) -> unsigned { return static_cast<unsigned char>(bytes[at]); };
    for (; bytes.size() >= 3; bytes.remove_prefix(3)) {
        const unsigned bits = byte(0) << 16 | byte(1) << 8 | byte(2);
        *letter++ = alphabet[bits >> 18];
        *letter++ = alphabet[bits >> 12 & 63];
        *letter++ = alphabet[bits >> 6 & 63];
        *letter++ = alphabet[bits & 63];
    }
    if (bytes.empty()) return text;
    const unsigned bits = byte(0) << 16 | (bytes.size() > 1 ? byte(1) << 8 : 0);
    for (std::size_t i = 0; i <= bytes.size(); ++i) *letter++ = alphabet[bits >> (18 - 6 * i) & 63];
    return text;
}

std::optional<std::string> decode_base64(std::string_view text) {
    text = text.substr(0, text.find_last_not_of('=') + 1);
    std::string bytes(text.size() * 3 / 4, '\0');
    char* byte = bytes.data();
    unsigned all_values = 0;
    const auto value = [&](std::size_t at) -> unsigned {
        const auto found = values[static_cast<unsigned char>(text[at])];
        all_values |= found;
        return found;
    };
    for (; text.size() >= 4; text.remove_prefix(4)) {
        const unsigned bits = value(0) << 18 | value(1) << 12 | value(2) << 6 | value(3);
        *byte++ = static_cast<char>(bits >> 16);
        *byte++ = static_cast<char>(bits >> 8);
        *byte++ = static_cast<char>(bits);
    }
    unsigned bits = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        bits |= value(i) << (18 - 6 * i);
        if (i > 0) *byte++ = static_cast<char>(bits >> (24 - 8 * i));
    }
    if (all_values == invalid) return std::nullopt;
    return bytes;
}

}  // namespace ranktop
