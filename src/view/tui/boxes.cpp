#include "view/tui/boxes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "view/text/stacks/row_layout.hpp"

namespace ranktop::tui {
namespace {

class BoxPainter {
public:
    BoxPainter(int width, Ink ink, const Glyphs& glyphs) : width_(width), border_{ink}, glyphs_(&glyphs) {}

    [[nodiscard]] int text_width() const { return std::max(0, width_ - box_margin); }

    /// `╭─ title ──── badge ─╮`. The badge goes if the title needs its room.
    [[nodiscard]] Line edge(std::string_view left, const Line& title, const Line& badge,
                            std::string_view right) const {
        const int room = width_ - 6;
        Line end;
        if (!badge.empty() && std::min(title.width(), 12) + badge.width() + 3 <= room)
            end.add(" ").add(badge).add(" ");
        Line line(left, border_);
        line.add(glyphs_->horizontal, border_);
        if (!title.empty()) line.add(" ").add(title.cut_end(room - end.width(), *glyphs_)).add(" ");
        line.pad_to(width_ - end.width() - 2, glyphs_->horizontal, border_);
        return fitted(line.add(end).add(glyphs_->horizontal, border_).add(right, border_), width_, *glyphs_);
    }

    [[nodiscard]] Line inside(const Line& text, bool selected = false) const {
        const auto padded = Line(" ").add(fitted(text, text_width(), *glyphs_)).add(" ");
        Line line(glyphs_->vertical, border_);
        line.add(selected ? inked(padded, Ink::selected) : padded).add(glyphs_->vertical, border_);
        return fitted(line, width_, *glyphs_);
    }

private:
    int width_;
    Style border_;
    const Glyphs* glyphs_;
};

Line rows_out_of_sight(std::size_t above, std::size_t below, const Glyphs& glyphs) {
    Line line;
    if (above > 0) line.add(fmt::format("{} {}", glyphs.up, above));
    if (above > 0 && below > 0) line.add("  ");
    if (below > 0) line.add(fmt::format("{} {}", glyphs.down, below));
    return line.empty() ? line : line.add(" more", {Ink::muted});
}

}  // namespace

void append_box(Grid& grid, const Layout& layout, int width, const Column& column, const BoxState& state,
                const Glyphs& glyphs) {
    const bool quiet = column.ink == Ink::accent && !state.selected;
    const BoxPainter painter(width, quiet ? Ink::muted : column.ink, glyphs);
    const auto append = [&](Band band, const Line& line) {
        if (band.height > 0) grid[band.top].add(line);
    };
    const auto above = std::min(static_cast<std::size_t>(state.scroll), column.rows.size());
    auto rows = std::span(column.rows).subspan(above);
    rows = rows.first(std::min(rows.size(), static_cast<std::size_t>(layout.rows.height)));

    append(layout.box_top, painter.edge(glyphs.top_left, column.title, column.badge, glyphs.top_right));
    const auto blank = painter.inside({});
    append(layout.subtitle, painter.inside(column.subtitle));
    for (int y = layout.subtitle.top + 1; y < layout.rows.top; ++y) grid[y].add(blank);
    const RowLayout row_layout(rows, painter.text_width(), glyphs);
    int y = layout.rows.top;
    for (const auto& row : rows) {
        const auto line = row_layout.line(row);
        grid[y++].add(painter.inside(state.search != nullptr ? state.search->highlight(line, row) : line,
                                     &row == state.cursor));
    }
    while (layout.rows.contains(y)) grid[y++].add(blank);
    const auto more = rows_out_of_sight(state.rows_before + above,
                                        state.rows_after + column.rows.size() - above - rows.size(), glyphs);
    append(layout.box_bottom, painter.edge(glyphs.bottom_left, {}, more, glyphs.bottom_right));
}

}  // namespace ranktop::tui
