#include "view/text/row_layout.hpp"

#include <algorithm>

#include "analysis/library_frames.hpp"
#include "base/text.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

constexpr int gap = 2;
constexpr int widest_name_column = 44;
constexpr int least_width_for_paths = 70;  ///< Narrower layouts show a file's name alone, at the right edge.
constexpr int least_width_for_source = 30;
constexpr int widest_parting = 78;

Line place(const Frame& frame, std::string_view file) {
    Line line(file, {ink_of_file(frame.file)});
    return frame.line ? line.add(":" + std::to_string(*frame.line), {Ink::muted}) : line;
}

}  // namespace

Line full_place(const Frame& frame) {
    return place(frame, frame.file);
}

std::string_view full_name(const Frame& frame) {
    return frame.qualified_name.empty() ? frame.function : frame.qualified_name;
}

RowLayout::RowLayout(std::span<const Row> rows, int width, const Glyphs& glyphs)
    : width_(width), glyphs_(&glyphs) {
    if (width < least_width_for_paths) return;
    int widest_place = 0;
    for (const auto& row : rows) {
        if (row.id.kind != RowKind::frame) continue;
        const auto& frame = *row.frames.front();
        const int name_width = std::min(Line(full_name(frame)).width(), widest_name_column);
        place_column_ = std::max(place_column_, Line(row.guide).width() + name_width + gap);
        widest_place = std::max(widest_place, long_place(frame).width());
    }
    place_column_ = std::min(place_column_, width / 2);
    source_column_ = place_column_ + widest_place + gap;
}

Line RowLayout::long_place(const Frame& frame) const {
    const auto library = width_ == unlimited ? std::nullopt : library_of(frame);
    return place(frame, library ? library->path : frame.file);
}

Line RowLayout::frame_line(const Row& row, int indent) const {
    const auto& frame = *row.frames.front();
    const Style style{row.innermost || !library_of(frame) ? Ink::plain : Ink::muted, row.focus};
    const int room = width_ - indent;
    Line name(full_name(frame), style);

    auto line = Line(name).add("  ").pad_to(place_column_ - indent);
    const int least_place_width = place(frame, base_name(frame.file)).width() + gap;
    if (width_ >= least_width_for_paths && line.width() + least_place_width <= room) {
        line.add(long_place(frame).cut_start(room - line.width(), *glyphs_));
        const bool has_room = width_ != unlimited && width_ - source_column_ >= least_width_for_source;
        if (row.source == nullptr || row.focus || !has_room) return line;
        return line.add("  ").pad_to(source_column_ - indent).add(source_line(*row.source, Ink::muted));
    }
    auto where = place(frame, base_name(frame.file));
    if (name.width() + gap + where.width() > room) name = Line(frame.function, style);
    where = where.cut_start(std::max(room - name.width() - 1, room * 2 / 5), *glyphs_);
    return name.cut_end(room - where.width() - 1, *glyphs_).pad_to(room - where.width()).add(where);
}

Line RowLayout::line(const Row& row) const {
    Line line(row.guide, {Ink::muted});
    if (row.id.kind == RowKind::frame) {
        line.add(frame_line(row, line.width()));
    } else if (row.id.kind == RowKind::parting) {
        line.pad_to(line.width() + 2, glyphs_->parting, {Ink::odd}).add(" ").add(row.text).add(" ");
        line.pad_to(std::min(width_, widest_parting), glyphs_->parting, {Ink::odd});
    } else {
        line.add(row.text);
    }
    return line.cut_end(width_, *glyphs_);
}

}  // namespace ranktop
