#include "view/text/stacks/row_layout.hpp"

#include <algorithm>

#include "analysis/library_frames.hpp"
#include "base/text.hpp"
#include "model/native_origin.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/native_names.hpp"

namespace ranktop {
namespace {

constexpr int gap = 2;
constexpr int widest_name_column = 44;
constexpr int least_width_for_paths = 70;  ///< Narrower layouts show a file's name alone, at the right edge.
constexpr int least_width_for_source = 30;
constexpr int widest_native_name = 100;  ///< Templates run to thousands of characters.
constexpr int widest_parting = 78;

/// The frame's source file, or else its library.
std::string_view path_of(const Frame& frame) {
    return frame.file.empty() ? frame.library : frame.file;
}

Line place(const Frame& frame, std::string_view path) {
    const bool quiet = frame.kind == FrameKind::native && (frame.file.empty() || library_of(frame));
    Line line(path, {quiet ? Ink::muted : ink_of_file(frame.file)});
    return frame.line ? line.add(":" + std::to_string(*frame.line), {Ink::muted}) : line;
}

/// An unnamed frame goes by its library's name already.
Line short_place(const Frame& frame) {
    const auto name = base_name(path_of(frame));
    return frame.file.empty() && frame.function.starts_with(name) ? Line() : place(frame, name);
}

Style style_of(const Row& row) {
    const auto& frame = *row.frames.front();
    if (!row.innermost && library_of(frame) && !is_waiting_call(frame)) return {Ink::muted, row.focus};
    return {frame.kind == FrameKind::native ? Ink::native : Ink::plain, row.focus};
}

}  // namespace

Line full_place(const Frame& frame) {
    return place(frame, path_of(frame));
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
        const int name_width = std::min(wide_name(row).width(), widest_name_column);
        place_column_ = std::max(place_column_, Line(row.guide).width() + name_width + gap);
        widest_place = std::max(widest_place, long_place(frame).width());
    }
    place_column_ = std::min(place_column_, width / 2);
    source_column_ = place_column_ + widest_place + gap;
}

Line RowLayout::long_place(const Frame& frame) const {
    if (width_ == unlimited) return full_place(frame);
    if (frame.file.empty()) return short_place(frame);
    const auto library = library_of(frame);
    return place(frame, library ? library->path : frame.file);
}

Line RowLayout::name(const Row& row, int room) const {
    const auto& frame = *row.frames.front();
    const auto style = style_of(row);
    if (frame.kind == FrameKind::python) {
        const Line qualified(full_name(frame), style);
        return qualified.width() <= room ? qualified : Line(frame.function, style);
    }
    auto mark = Line(glyphs_->native, {Ink::native, true}).add(" ");
    room -= mark.width();
    if (frame.offset) return mark.add(Line(frame.function, style).cut_start(room, *glyphs_));
    return mark.add(short_native_name(full_name(frame), room, *glyphs_), style);
}

Line RowLayout::wide_name(const Row& row) const {
    if (row.frames.front()->kind == FrameKind::python) return name(row, unlimited);
    return name(row, std::clamp(width_ / 2, widest_name_column, widest_native_name));
}

Line RowLayout::frame_line(const Row& row, int indent) const {
    const auto& frame = *row.frames.front();
    const int room = width_ - indent;
    auto where = short_place(frame);

    auto line = wide_name(row).add("  ").pad_to(place_column_ - indent);
    if (width_ >= least_width_for_paths && line.width() + where.width() + gap <= room) {
        line.add(long_place(frame).cut_start(room - line.width(), *glyphs_));
        const bool has_room = width_ != unlimited && width_ - source_column_ >= least_width_for_source;
        if (row.source == nullptr || row.focus || !has_room) return line;
        return line.add("  ").pad_to(source_column_ - indent).add(source_line(*row.source, Ink::muted));
    }
    // A library's name is worth less than a function's, and nothing once it is cut.
    if (frame.file.empty()) {
        line = name(row, room).cut_end(room, *glyphs_);
        return line.width() + where.width() < room ? line.pad_to(room - where.width()).add(where) : line;
    }
    line = name(row, room - gap - where.width());
    where = where.cut_start(std::max(room - line.width() - 1, room * 2 / 5), *glyphs_);
    return line.cut_end(room - where.width() - 1, *glyphs_).pad_to(room - where.width()).add(where);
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
