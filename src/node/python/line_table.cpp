#include "node/python/line_table.hpp"

#include <cstdint>
#include <utility>

namespace ranktop::python {
namespace {

using Line = std::optional<std::int64_t>;

std::uint8_t take_byte(std::string_view& table) {
    if (table.empty()) return 0;
    const auto byte = static_cast<std::uint8_t>(table.front());
    table.remove_prefix(1);
    return byte;
}

int take_signed_byte(std::string_view& table) {
    const int byte = take_byte(table);
    return byte < 128 ? byte : byte - 256;
}

/// Six bits to a byte, least significant first, and the sign in the lowest bit.
std::int64_t take_signed_varint(std::string_view& table) {
    std::int64_t bits = 0;
    for (int shift = 0; shift < 36; shift += 6) {
        const auto byte = take_byte(table);
        bits |= std::int64_t{byte & 63} << shift;
        if ((byte & 64) == 0) break;
    }
    return (bits & 1) != 0 ? -(bits >> 1) : bits >> 1;
}

/// Up to 3.9: steps to the start of each new line.
Line line_in_steps(std::string_view table, std::int64_t line, int offset) {
    for (std::int64_t start = 0; table.size() >= 2; line += take_signed_byte(table)) {
        start += take_byte(table);
        if (start > offset) break;
    }
    return line;
}

/// 3.10: the length of each range and its step in lines.
Line line_in_ranges(std::string_view table, std::int64_t line, int offset) {
    constexpr int no_line = -128;
    for (std::int64_t end = 0; table.size() >= 2;) {
        end += take_byte(table);
        const int step = take_signed_byte(table);
        if (step != no_line) line += step;
        if (offset < end) return step == no_line ? std::nullopt : Line(line);
    }
    return std::nullopt;
}

/// From 3.11: entries of several kinds. Only the first byte of each has its top bit set.
Line line_in_locations(std::string_view table, std::int64_t line, int offset) {
    enum Kind { one_line = 10, no_columns = 13, long_form = 14, no_location = 15 };
    for (std::int64_t end = 0; !table.empty();) {
        const auto head = take_byte(table);
        if ((head & 128) == 0) continue;
        const int kind = (head >> 3) & 15;
        if (kind == no_columns || kind == long_form) line += take_signed_varint(table);
        if (kind >= one_line && kind < no_columns) line += kind - one_line;
        end += std::int64_t{2} * ((head & 7) + 1);
        if (offset < end) return kind == no_location ? std::nullopt : Line(line);
    }
    return std::nullopt;
}

}  // namespace

std::optional<int> line_at(int minor, std::string_view table, int first_line, int offset) {
    const auto decode = minor <= 9 ? line_in_steps : minor == 10 ? line_in_ranges : line_in_locations;
    const Line line = offset < 0 ? first_line : decode(table, first_line, offset);
    if (!line || *line < 0 || !std::in_range<int>(*line)) return std::nullopt;
    return static_cast<int>(*line);
}

}  // namespace ranktop::python
