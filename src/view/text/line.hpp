#pragma once

#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "view/text/glyphs.hpp"
#include "view/text/ink.hpp"
#include "view/text/text_style.hpp"

namespace ranktop {

/// A width or a count without a bound.
inline constexpr int unlimited = std::numeric_limits<int>::max();

/// One line of styled text. All text is made printable on its way in, so a line is always safe to show.
class Line {
public:
    struct Span {
        std::string text;
        Style style;

        bool operator==(const Span&) const = default;
    };

    Line() = default;
    explicit Line(std::string_view text, Style style = {}) { add(text, style); }

    Line& add(std::string_view text, Style style = {});
    Line& add(const Line& other);

    /// Adds `glyph`, which is one cell wide, until the line is `width` cells wide.
    Line& pad_to(int width, std::string_view glyph = " ", Style style = {});

    [[nodiscard]] std::span<const Span> spans() const { return spans_; }
    [[nodiscard]] bool empty() const { return spans_.empty(); }
    [[nodiscard]] int width() const { return width_; }
    [[nodiscard]] std::string text() const;

    /// The characters that lie wholly in the cells from `first` up to `end`.
    [[nodiscard]] Line slice(int first, int end) const;

    /// At most `width` cells, with an ellipsis where the end, or the start, was cut.
    [[nodiscard]] Line cut_end(int width, const Glyphs& glyphs) const;
    [[nodiscard]] Line cut_start(int width, const Glyphs& glyphs) const;

    /// At least one line. Breaks come after spaces or commas where they can, and later lines are indented.
    [[nodiscard]] std::vector<Line> wrap(int width, int indent = 0) const;

    bool operator==(const Line&) const = default;

private:
    void append(std::string_view safe_text, Style style, int width);

    std::vector<Span> spans_;
    int width_ = 0;
};

/// The lines that are not empty, with a muted separator between them.
Line join_lines(std::span<const Line> pieces, const Glyphs& glyphs);

/// The cells that a character takes on a terminal: 0, 1 or 2. It does not depend on the locale.
int cell_width(char32_t character);

/// Appends the line and a newline, with colours and other characters as far as `style` allows.
void print_line(std::string& output, const Line& line, const TextStyle& style);

}  // namespace ranktop
