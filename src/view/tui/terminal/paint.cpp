#include "view/tui/terminal/paint.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/unicode.hpp"
#include "view/text/escapes.hpp"

namespace ranktop::tui {
namespace {

constexpr std::string_view erase_rest_of_line = "\x1b[K";

/// Keeps the width, with a question mark in each cell of any other character.
std::string as_ascii(std::string_view text) {
    std::string ascii;
    while (!text.empty()) {
        const auto character = take_utf8(text).value_or(U'?');
        ascii.append(cell_width(character), character < 0x80 ? static_cast<char>(character) : '?');
    }
    return ascii;
}

/// Leaves out the spans at either end that are already there, since the screen may be far away.
void paint_line(std::string& output, std::size_t y, const Line& before, const Line& after,
                const Brush& brush) {
    auto old = before.spans();
    auto spans = after.spans();
    int x = 0;
    for (; !old.empty() && !spans.empty() && old.front() == spans.front(); old = old.subspan(1)) {
        x += Line(spans.front().text).width();
        spans = spans.subspan(1);
    }
    bool reaches_edge = true;
    while (before.width() == after.width() && !old.empty() && !spans.empty() && old.back() == spans.back()) {
        old = old.first(old.size() - 1);
        spans = spans.first(spans.size() - 1);
        reaches_edge = false;
    }
    if (spans.empty()) return;

    output += fmt::format("\x1b[{};{}H", y + 1, x + 1);
    for (const auto& span : spans) {
        const auto escape = escape_sequence(span.style, brush.colour_count);
        std::string_view text = span.text;
        const bool ends_blank =
            reaches_edge && &span == &spans.back() && escape.empty() && text.ends_with(' ');
        if (ends_blank) text = text.substr(0, text.find_last_not_of(' ') + 1);
        output.append(escape).append(brush.unicode ? std::string(text) : as_ascii(text));
        if (!escape.empty()) output += escape_to_plain;
        if (ends_blank) output += erase_rest_of_line;
    }
}

}  // namespace

std::string paint(const Grid& before, const Grid& after, const Brush& brush) {
    std::string output;
    for (std::size_t y = 0; y < after.size(); ++y) {
        const Line none;
        const Line& old = y < before.size() ? before[y] : none;
        if (old == after[y]) continue;
        if (brush.spares_last_cell && y + 1 == after.size()) {
            output += fmt::format("\x1b[{};1H{}", y + 1, erase_rest_of_line);
            paint_line(output, y, none, after[y].slice(0, after[y].width() - 1), brush);
        } else {
            paint_line(output, y, old, after[y], brush);
        }
    }
    return output;
}

}  // namespace ranktop::tui
