#include "base/base64.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace ranktop {
namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint32_t invalid = 0xff;

/// For each of four letters in a row, its bits where they lie in their three bytes, which are the high ones.
constexpr auto bits_of = [] {
    std::array<std::array<std::uint32_t, 256>, 4> tables{};
    for (int shift = 26; auto& table : tables) {
        table.fill(invalid);
        for (std::uint32_t i = 0; i < alphabet.size(); ++i)
            table[static_cast<unsigned char>(alphabet[i])] = i << shift;
        table['-'] = table['+'];
        table['_'] = table['/'];
        shift -= 6;
    }
    return tables;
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
    const auto size = text.size() * 3 / 4;
    std::string bytes(size + 4, '\0');  // Each step writes four.
    char* byte = bytes.data();
    std::uint32_t all_bits = 0;
    const auto bits_at = [&](std::size_t at) { return bits_of[at][static_cast<unsigned char>(text[at])]; };
    const auto write = [&](std::uint32_t bits) {
        all_bits |= bits;
        if constexpr (std::endian::native == std::endian::little) bits = std::byteswap(bits);
        std::memcpy(std::exchange(byte, byte + 3), &bits, sizeof bits);
    };
    for (; text.size() >= 4; text.remove_prefix(4)) write(bits_at(0) | bits_at(1) | bits_at(2) | bits_at(3));
    std::uint32_t last_bits = 0;
    for (std::size_t at = 0; at < text.size(); ++at) last_bits |= bits_at(at);
    write(last_bits);
    if ((all_bits & invalid) != 0) return std::nullopt;
    bytes.resize(size);
    return bytes;
}

}  // namespace ranktop
