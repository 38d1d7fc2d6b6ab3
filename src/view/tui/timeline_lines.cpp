// How a timeline is drawn.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "view/text/phrases.hpp"
#include "view/text/time_text.hpp"
#include "view/text/verdict_text.hpp"
#include "view/tui/footer.hpp"
#include "view/tui/marks.hpp"
#include "view/tui/timeline.hpp"

namespace ranktop::tui {
namespace {

constexpr Style muted{Ink::muted};

int gravity(const Moment& moment) {
    constexpr std::array by_kind{4, 2, 3, 1, 0};
    return by_kind.at(static_cast<std::size_t>(moment.verdict));
}

}  // namespace

std::vector<Line> Timeline::lines(int height, const Glyphs& glyphs) const {
    std::vector<Line> lines;
    if (height >= 4) lines.push_back(heading(glyphs));
    if (height >= 2) lines.push_back(divergence_strip(glyphs));
    if (height >= 1) lines.push_back(verdict_strip(glyphs));
    if (height >= 3) lines.push_back(axis(glyphs));
    return lines;
}

Line Timeline::heading(const Glyphs& glyphs) const {
    const auto& moment = moments_[position_];
    const auto facts = Line(" ").add(join_lines(
        std::array{Line(fmt::format("sample {} of {}", position_ + 1, moments_.size())),
                   Line(moment.apart > 0 ? fmt::format("{} apart", moment.apart) : "", {Ink::odd})},
        glyphs));
    Line hints;
    for (const auto& hint : {key_hint(std::string(glyphs.left).append(glyphs.right), "move"),
                             key_hint(std::string(glyphs.down).append(glyphs.up), "zoom"),
                             key_hint("[ ]", "change"), key_hint("H", "hang"), key_hint("T", "time")}) {
        if (facts.width() + hints.width() + hint.width() >= width_) break;
        hints.add(hint);
    }
    return spread(facts, hints.slice(0, std::max(0, hints.width() - 1)), width_, glyphs);
}

Line Timeline::label(std::string_view text) const {
    Line line(" ");
    if (std::cmp_greater(left_, text.size() + 1)) line.add(text, muted);
    return line.pad_to(left_);
}

Line Timeline::divergence_strip(const Glyphs& glyphs) const {
    const auto& bars = marks_of(glyphs).bars;
    auto line = label("apart");
    for (auto cell = first_cell_; cell < first_cell_ + cells_; ++cell) {
        const auto [begin, end] = shown_in(cell);
        double sum = 0;
        for (auto index = begin; index < end; ++index) sum += moments_[index].divergence();
        // One rank of thousands must show, so the scale is that of this recording and rounds up.
        const double share = sum > 0 ? sum / static_cast<double>(end - begin) / greatest_divergence_ : 0;
        const auto level = std::min(static_cast<std::size_t>(std::ceil(share * 7)), bars.size() - 1);
        const auto ink = level > 0 ? Ink::accent : Ink::muted;
        line.add(begin == end ? " " : bars.at(level), {cell == cell_of(position_) ? Ink::selected : ink});
    }
    return line;
}

Line Timeline::verdict_strip(const Glyphs& glyphs) const {
    auto line = label("verdict");
    for (auto cell = first_cell_; cell < first_cell_ + cells_; ++cell) {
        const auto [begin, end] = shown_in(cell);
        if (begin == end) {
            line.add(" ");
            continue;
        }
        const auto kind =
            std::ranges::max(std::span(moments_).subspan(begin, end - begin), {}, gravity).verdict;
        line.add(marks_of(glyphs).verdicts.at(static_cast<std::size_t>(kind)),
                 {cell == cell_of(position_) ? Ink::selected : ink_of(kind)});
    }
    return line;
}

Line Timeline::axis(const Glyphs& glyphs) const {
    const auto last_cell = cell_of(moments_.size() - 1);
    const auto after = first_cell_ + cells_;
    auto start = Line(first_cell_ > 0 ? glyphs.left : "", muted).add(clock_text(time_of(first_cell_)), muted);
    auto end = Line(clock_text(time_of(after)), muted).add(last_cell >= after ? glyphs.right : "", muted);

    const Style strong{Ink::accent, true};
    const Line time(clock_text(moments_[position_].time), strong);
    const int x = left_ + static_cast<int>(cell_of(position_) - first_cell_);
    const bool time_first = x + 2 + time.width() > left_ + cells_ && x > time.width();
    const auto pointer = marks_of(glyphs).pointer;
    const auto selected =
        time_first ? Line(time).add(" ").add(pointer, strong) : Line(pointer, strong).add(" ").add(time);
    const int selected_left = time_first ? x + 1 - selected.width() : x;

    auto line = label(duration_text(std::min(cell_time() * cells_, offsets_.back())));
    if (line.width() + start.width() < selected_left) line.add(start);
    line = line.slice(0, selected_left).pad_to(selected_left).add(selected);
    const int end_left = left_ + cells_ - end.width();
    if (line.width() < end_left) line.pad_to(end_left).add(end);
    return line;
}

}  // namespace ranktop::tui
