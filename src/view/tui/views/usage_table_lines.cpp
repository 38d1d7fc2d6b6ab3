// How the usage table is drawn.

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "analysis/library_frames.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"
#include "view/text/phrases.hpp"
#include "view/text/usage/metric_text.hpp"
#include "view/tui/boxes.hpp"
#include "view/tui/footer.hpp"
#include "view/tui/marks.hpp"
#include "view/tui/views/sparkline.hpp"
#include "view/tui/views/usage_table.hpp"

namespace ranktop::tui {
namespace {

using Kind = UsageColumn::Kind;

constexpr Style muted{Ink::muted};

/// Text at the left of its column, or a number at the right with one cell after it for a mark.
Line cell(const UsageColumn& column, const Line& text, const Line& mark, const Glyphs& glyphs) {
    if (column.kind == Kind::figure) {
        const auto number = text.cut_end(column.width - 1, glyphs);
        return Line().pad_to(column.width - 1 - number.width()).add(number).add(mark).pad_to(column.width);
    }
    const auto* gap = column.kind == Kind::rank ? "" : " ";
    return fitted(Line(gap).add(text).add(mark), column.width, glyphs);
}

Line figure_cell(const UsageColumn& column, const Rank& rank, const RankHistory* history,
                 const Glyphs& glyphs) {
    const auto metric = column.metric;
    const auto value = latest_figure(rank, history, metric);
    Style style{value.value_or(0) > 0 ? Ink::plain : Ink::muted};
    if (history == nullptr) return cell(column, Line(metric_text(metric, value), style), {}, glyphs);
    const auto& marks = marks_of(glyphs);
    std::string_view mark;
    if (history->growth(metric)) {
        style = {Ink::error, true};
        mark = marks.growing;
    } else if (history->standing(metric) != Standing::usual) {
        style = {Ink::odd, true};
        mark = history->standing(metric) == Standing::high ? marks.above : marks.below;
    }
    auto line = cell(column, Line(metric_text(metric, value), style), Line(mark, style), glyphs);
    if (column.sparkline == 0) return line;
    return line.add(" ").add(sparkline(metric, history->recent(metric), column.sparkline, glyphs),
                             {mark.empty() ? Ink::accent : style.ink});
}

/// The innermost function of the user's own code, or why there is no stack.
Line place_line(const Group& group) {
    if (group.hole) return Line(group.hole->reason.cause, {Ink::error});
    const auto frames = group.stack.frames();
    const auto reversed = frames | std::views::reverse;
    const auto own =
        std::ranges::find_if(reversed, [](const FrameRef& frame) { return !library_of(*frame); });
    return Line((own == reversed.end() ? frames.back() : *own)->function);
}

void add_gpu_faults(std::vector<Line>& remarks, const Rank& rank, const Snapshot& snapshot) {
    const auto host = snapshot.gpus.find(rank.host);
    if (!rank.usage || host == snapshot.gpus.end() || !host->second) return;
    for (const auto& gpu : host->second->gpus) {
        if (std::ranges::count(rank.usage->gpus, gpu.id, &GpuShare::gpu) == 0) continue;
        for (const auto& fault : gpu.faults)
            remarks.emplace_back(fmt::format("GPU {} {}", gpu.label, fault.text), Style{Ink::error});
    }
}

}  // namespace

Line UsageTable::heading_line(const Glyphs& glyphs) const {
    Line line;
    for (const auto& column : columns_) {
        const bool sorts = column.is(sorted_);
        const Style style{sorts ? Ink::accent : Ink::muted, true};
        const auto arrow = descending_ ? glyphs.down : glyphs.up;
        line.add(cell(column, Line(column.heading(), style), Line(sorts ? arrow : "", style), glyphs)
                     .pad_to(column.whole_width()));
    }
    return line;
}

Line UsageTable::total_line(const Glyphs& glyphs) const {
    Line line;
    for (const auto& column : columns_) {
        std::string text = column.kind == Kind::rank ? "all" : "";
        if (column.kind == Kind::figure) text = metric_text(column.metric, history_.total()[column.metric]);
        // The sum of thousands of ranks may need the cell of the mark, and its sparkline's.
        const Line sum(text, {.bold = true});
        line.add(fitted(sum.width() < column.width - 1 ? cell(column, sum, {}, glyphs) : Line(" ").add(sum),
                        column.whole_width(), glyphs));
    }
    return line;
}

Line UsageTable::rank_line(const Rank& rank, const Glyphs& glyphs) const {
    const auto& group = scene_->groups[*scene_->group_of(rank.number)];
    const bool stands_out = group.odd || group.hole || scene_->blame.ranks().contains(rank.number);
    Line line;
    for (const auto& column : columns_) {
        Line text;
        if (column.kind == Kind::rank) {
            text = stands_out ? scene_->mark_of_rank(rank.number, glyphs) : Line(" ");
            text.add(fmt::format(" {:>{}}", rank.number, column.width - 3), {.bold = true});
        } else if (column.kind != Kind::figure) {
            text = column.kind == Kind::host ? Line(rank.host, muted) : place_line(group);
        }
        auto filled = column.kind == Kind::figure
                          ? figure_cell(column, rank, history_.of(rank.number), glyphs)
                          : cell(column, text, {}, glyphs);
        line.add(filled.pad_to(column.whole_width()));
    }
    return line;
}

Line UsageTable::badge(const Glyphs& glyphs) const {
    const auto [outliers, growing] = marked_;
    return join_lines(std::array{Line(growing > 0 ? fmt::format("{} growing", growing) : "", {Ink::error}),
                                 Line(outliers > 0 ? amount(outliers, "outlier") : "", {Ink::odd}),
                                 Line(amount(order_.size(), "rank"))},
                      glyphs);
}

Line UsageTable::remarks(const Rank& rank, const Glyphs& glyphs) const {
    std::vector<Line> pieces{Line(fmt::format("rank {}", rank.number), {.bold = true})};
    add_gpu_faults(pieces, rank, *scene_->snapshot);
    const auto* history = history_.of(rank.number);
    if (history == nullptr) {
        pieces.emplace_back("not measured", muted);
        return join_lines(pieces, glyphs);
    }
    for (const auto metric : all_metrics) {
        if (const auto rate = history->growth(metric))
            pieces.emplace_back(fmt::format("{} grows by {}", metric_name(metric), growth_text(*rate)),
                                Style{Ink::error});
    }
    for (const auto standing : {Standing::high, Standing::low}) {
        std::string names;
        for (const auto metric : all_metrics) {
            if (history->standing(metric) == standing)
                names.append(names.empty() ? "" : ", ").append(metric_name(metric));
        }
        const auto* side = standing == Standing::high ? "above" : "below";
        if (!names.empty())
            pieces.emplace_back(fmt::format("{} far {} the others", names, side), Style{Ink::odd});
    }
    pieces.emplace_back(rank.host, muted);
    if (rank.process->pid) pieces.emplace_back(fmt::format("pid {}", *rank.process->pid), muted);
    return join_lines(pieces, glyphs);
}

void UsageTable::draw(Grid& grid, const Layout& layout, int selected, const Glyphs& glyphs) const {
    Column box{.title = Line("usage", {Ink::accent, true}), .badge = badge(glyphs)};
    const auto add = [&](Line line) {
        box.rows.push_back({.id = {.kind = RowKind::text}, .text = std::move(line)});
    };
    if (pinned_rows() >= 1) add(heading_line(glyphs));
    if (pinned_rows() >= 2) add(total_line(glyphs));
    const auto in_sight =
        std::span(order_).subspan(scroll_, std::min<std::size_t>(order_.size() - scroll_, rows_in_sight()));
    for (const auto* rank : in_sight) add(rank_line(*rank, glyphs));
    const auto cursor = std::ranges::find(in_sight, selected, &Rank::number);
    append_box(grid, layout, layout.size.width, box,
               {.selected = true,
                .cursor = cursor == in_sight.end() ? nullptr
                                                   : &box.rows[pinned_rows() + (cursor - in_sight.begin())],
                .rows_before = static_cast<std::size_t>(scroll_),
                .rows_after = order_.size() - scroll_ - in_sight.size()},
               glyphs);
    auto hints = Line(" ").add(key_hint("< >", "sort")).add(key_hint("s", "reverse"));
    hints.add(key_hint("o", "next marked")).add(key_hint("Enter", "its stack"));
    put(grid, layout.source, std::array{Line(" ").add(remarks(*order_[place_of(selected)], glyphs)), hints});
}

}  // namespace ranktop::tui
