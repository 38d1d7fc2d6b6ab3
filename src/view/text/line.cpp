#include "view/text/line.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <utility>

#include <fmt/core.h>

#include "base/unicode.hpp"
#include "view/text/escapes.hpp"

namespace ranktop {
namespace {

char32_t take(std::string_view& safe_text) {
    return take_utf8(safe_text).value_or(U'?');
}

int width_of(std::string_view safe_text) {
    int width = 0;
    while (!safe_text.empty()) width += cell_width(take(safe_text));
    return width;
}

/// Adds a word to the last line or to a new one. A space after it is dropped where it would overhang.
void add_wrapped(std::vector<Line>& lines, const Line& word, int width, int indent) {
    const int space = word.spans().back().text.ends_with(' ') ? 1 : 0;
    if (lines.back().width() > indent && lines.back().width() + word.width() - space > width) {
        lines.emplace_back().pad_to(indent);
    }
    const bool overhangs = space > 0 && lines.back().width() + word.width() > width;
    lines.back().add(overhangs ? word.slice(0, word.width() - 1) : word);
    if (overhangs) lines.emplace_back().pad_to(indent);
}

std::string as_ascii(std::string_view safe_text) {
    std::string ascii;
    while (!safe_text.empty()) {
        const auto code = static_cast<unsigned>(take(safe_text));
        if (code < 0x80) {
            ascii += static_cast<char>(code);
        } else {
            ascii += code <= 0xffff ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
        }
    }
    return ascii;
}

}  // namespace

int cell_width(char32_t character) {
    if (character < 0x300 || (character >= 0x2500 && character < 0x25fd)) return 1;
    // If this locale is not installed, the null handle leaves the current one in force.
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = ::uselocale(utf8);
    const int width = ::wcwidth(static_cast<wchar_t>(character));
    ::uselocale(before);
    return width < 0 ? 1 : width;
}

void Line::append(std::string_view safe_text, Style style, int width) {
    if (safe_text.empty()) return;
    if (spans_.empty() || spans_.back().style != style) spans_.push_back({.style = style});
    spans_.back().text += safe_text;
    width_ += width;
}

Line& Line::add(std::string_view text, Style style) {
    if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
        append(text, style, static_cast<int>(text.size()));
    } else {
        const auto safe_text = printable(text);
        append(safe_text, style, width_of(safe_text));
    }
    return *this;
}

Line& Line::add(const Line& other) {
    for (const auto& span : other.spans_) append(span.text, span.style, 0);
    width_ += other.width_;
    return *this;
}

Line& Line::pad_to(int width, std::string_view glyph, Style style) {
    while (width_ < width) append(glyph, style, 1);
    return *this;
}

std::string Line::text() const {
    std::string whole;
    for (const auto& span : spans_) whole += span.text;
    return whole;
}

Line Line::slice(int first, int end) const {
    Line part;
    int at = 0;
    for (const auto& span : spans_) {
        for (std::string_view rest = span.text; !rest.empty();) {
            const auto before = rest;
            const int width = cell_width(take(rest));
            if (at + width > end) return part;
            // A combining mark stays with the character before it.
            if (width == 0 ? !part.empty() : at >= first) {
                part.append(before.substr(0, before.size() - rest.size()), span.style, width);
            }
            at += width;
        }
    }
    return part;
}

Line Line::cut_end(int width, const Glyphs& glyphs) const {
    if (width_ <= width) return *this;
    auto kept = slice(0, width - width_of(glyphs.ellipsis));
    if (kept.empty()) return slice(0, width);
    return kept.add(glyphs.ellipsis, kept.spans_.back().style);
}

Line Line::cut_start(int width, const Glyphs& glyphs) const {
    if (width_ <= width) return *this;
    const auto kept = slice(width_ - width + width_of(glyphs.ellipsis), width_);
    if (kept.empty()) return slice(width_ - width, width_);
    return Line(glyphs.ellipsis, kept.spans_.front().style).add(kept);
}

std::vector<Line> Line::wrap(int width, int indent) const {
    if (width_ <= width) return {*this};
    if (indent * 2 > width) indent = 0;
    std::vector<Line> lines(1);
    Line word;
    const auto place_word = [&] { add_wrapped(lines, std::exchange(word, {}), width, indent); };
    for (const auto& span : spans_) {
        for (std::string_view rest = span.text; !rest.empty();) {
            const auto before = rest;
            const char32_t character = take(rest);
            const int cells = cell_width(character);
            if (character != U' ' && !word.empty() && indent + word.width_ + cells > width) place_word();
            word.append(before.substr(0, before.size() - rest.size()), span.style, cells);
            if (character == U' ' || (character == U',' && !rest.starts_with(' '))) place_word();
        }
    }
    if (!word.empty()) place_word();
    if (lines.size() > 1 && lines.back().width_ == indent) lines.pop_back();
    return lines;
}

Line join_lines(std::span<const Line> pieces, const Glyphs& glyphs) {
    Line joined;
    for (const auto& piece : pieces) {
        if (!piece.empty() && !joined.empty()) joined.add(glyphs.separator, {Ink::muted});
        joined.add(piece);
    }
    return joined;
}

void print_line(std::string& output, const Line& line, const TextStyle& style) {
    const bool ascii_terminal = style.width && !style.unicode;
    for (const auto& span : line.spans()) {
        const auto escape = style.colour ? escape_sequence(span.style, style.colour_count) : "";
        output.append(escape).append(ascii_terminal ? as_ascii(span.text) : span.text);
        if (!escape.empty()) output += escape_to_plain;
    }
    output.erase(output.find_last_not_of(' ') + 1);
    output += '\n';
}

}  // namespace ranktop
