#include "node/python/scalars.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/unicode.hpp"

namespace ranktop::python {
namespace {

constexpr int digit_bits = 30;
constexpr std::uint64_t max_written_digits = 14;
constexpr std::size_t max_written_characters = 80;
constexpr std::uint64_t max_length = std::uint64_t{1} << 48;  // Nothing longer fits in memory.

double parse_real(std::string_view text) {
    double value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

std::string shortest(double value) {
    return std::isnan(value) ? "nan" : fmt::format("{}", value);
}

/// `digits` are in base 2^30, the most significant first.
std::string to_decimal(std::vector<std::uint32_t> digits) {
    std::string text;
    do {
        std::uint64_t rest = 0;
        for (auto& digit : digits) {
            rest = rest << digit_bits | digit;
            digit = static_cast<std::uint32_t>(rest / 10);
            rest %= 10;
        }
        text.push_back(static_cast<char>('0' + rest));
    } while (std::ranges::any_of(digits, [](auto digit) { return digit != 0; }));
    return {text.rbegin(), text.rend()};
}

void append_escaped(std::string& text, char32_t character, char quote, bool only_ascii) {
    constexpr std::u32string_view named = U"\n\r\t\\";
    const auto code = static_cast<std::uint32_t>(character);
    if (const auto at = named.find(character); at != std::u32string_view::npos)
        text += {'\\', "nrt\\"[at]};
    else if (character == static_cast<char32_t>(quote))
        text += {'\\', quote};
    else if (steers_terminal(character) || (only_ascii && code > 0x7f))
        text += code <= 0xff ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    else
        append_utf8(text, character);
}

std::string quoted(std::string_view content, bool is_text) {
    constexpr char32_t escaped_bytes = 0xdc00;
    const char quote = content.contains('\'') && !content.contains('"') ? '"' : '\'';
    std::string text{quote};
    while (!content.empty()) {
        const char32_t byte = static_cast<unsigned char>(content.front());
        if (!is_text) {
            content.remove_prefix(1);
            append_escaped(text, byte, quote, true);
        } else if (const auto character = take_utf8(content)) {
            append_escaped(text, *character, quote, false);
        } else {
            append_escaped(text, escaped_bytes + byte, quote, true);
        }
    }
    return text + quote;
}

}  // namespace

Written write_real(double value) {
    auto text = shortest(value);
    if (!std::isfinite(value)) return {std::move(text)};
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return {std::move(text), value};
}

Written write_real(float value) {
    return write_real(parse_real(fmt::format("{}", value)));
}

Written write_integer(std::int64_t value) {
    return {std::to_string(value), static_cast<double>(value)};
}

std::optional<Written> read_integer(const Objects& objects, Address integer) {
    const Layout& layout = objects.layout();
    const auto size = objects.get<std::uint64_t>(integer + layout.int_size);
    if (!size) return std::nullopt;
    const bool is_tagged = layout.minor() >= 12;
    const bool negative = is_tagged ? (*size & 3) == 2 : static_cast<std::int64_t>(*size) < 0;
    const std::uint64_t magnitude = negative ? -*size : *size;
    const std::uint64_t count = is_tagged ? *size >> 3 : magnitude;
    if (count > max_length) return std::nullopt;

    std::vector<std::uint32_t> digits;
    const std::size_t wanted = count > max_written_digits ? 1 : count;
    while (digits.size() < wanted) {
        const Address place =
            integer + layout.int_digits + (count - 1 - digits.size()) * sizeof(std::uint32_t);
        const auto digit = objects.get<std::uint32_t>(place);
        if (!digit || *digit >> digit_bits != 0 || (digits.empty() && *digit == 0)) return std::nullopt;
        digits.push_back(*digit);
    }
    if (wanted < count)
        return Written{fmt::format("<{}int of {} bits>", negative ? "negative " : "",
                                   (count - 1) * digit_bits + std::bit_width(digits.front()))};
    const auto text = (negative ? "-" : "") + to_decimal(std::move(digits));
    return Written{text, parse_real(text)};
}

std::optional<Written> read_complex(const Objects& objects, Address complex) {
    const Address parts = complex + objects.layout().object_body;
    const auto real = objects.get<double>(parts);
    const auto imaginary = objects.get<double>(parts + sizeof(double));
    if (!real || !imaginary) return std::nullopt;
    const auto tail = shortest(*imaginary) + "j";
    if (*real == 0 && !std::signbit(*real)) return Written{tail};
    return Written{fmt::format("({}{}{})", shortest(*real), tail.starts_with('-') ? "" : "+", tail)};
}

std::optional<Written> read_string(const Objects& objects, Address string, const Type& type, bool reveal) {
    const Layout& layout = objects.layout();
    const bool is_text = type.kind == Kind::str;
    const auto length =
        objects.get<std::size_t>(string + (is_text ? layout.str_length : layout.object_length));
    if (!length || *length > max_length) return std::nullopt;
    if (!reveal) return Written{fmt::format("<{} of length {}>", type.name, *length)};

    const std::size_t shown = std::min(*length, max_written_characters);
    const bool is_array = type.kind == Kind::bytearray;
    const Address data =
        is_array ? objects.pointer(string + layout.bytearray_data) : string + layout.bytes_data;
    const auto content = is_text ? objects.text(string, shown) : objects.copy(data, shown);
    if (!content) return std::nullopt;
    auto text = (is_text ? "" : "b") + quoted(*content, is_text);
    if (shown < *length) text += fmt::format("... (length {})", *length);
    return Written{is_array ? fmt::format("{}({})", type.name, text) : text};
}

}  // namespace ranktop::python
