#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/html/elements.hpp"
#include "view/html/sections.hpp"
#include "view/text/markup.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::html {
namespace {

constexpr std::size_t most_boxes = 32;
constexpr std::size_t most_text_lines = 5;
constexpr int box_columns = 40;  ///< Of its text, which is of fixed pitch.
constexpr int box_width = 320;
constexpr int column_gap = 72;
constexpr int row_gap = 16;
constexpr int line_height = 18;
constexpr int padding = 12;

struct Box {
    const Finding* finding = nullptr;
    std::vector<std::pair<std::string_view, std::string>> lines;  ///< A class and a text.
    int depth = -1;  ///< How many waits lie between it and a finding that holds the others up.
    int x = 0;
    int y = 0;

    [[nodiscard]] int height() const {
        return (static_cast<int>(lines.size()) * line_height) + (2 * padding);
    }
    [[nodiscard]] int middle() const { return y + (height() / 2); }
};

Box box_of(const Finding& finding) {
    Box box{.finding = &finding};
    const auto add = [&](std::string_view classes, const Line& line) {
        box.lines.emplace_back(classes, line.cut_end(box_columns, unicode_glyphs).text());
    };
    const auto count = finding.ranks.size();
    add("ranks", Line(ranks_text(finding.ranks, 22) + (count > 1 ? fmt::format(" ({})", count) : "")));
    auto wrapped = Line(finding.text).wrap(box_columns);
    if (wrapped.size() > most_text_lines) wrapped[most_text_lines - 1].add(" ").add(wrapped[most_text_lines]);
    for (const auto& line : std::span(wrapped).first(std::min(wrapped.size(), most_text_lines)))
        add("", line);
    if (const auto& place = finding.place) {
        const auto line = place->line ? fmt::format(":{}", *place->line) : "";
        add("muted", Line(fmt::format("{}  {}{}", place->function, base_name(place->file), line)));
        if (!place->source.empty()) add("muted", Line(place->source));
    }
    return box;
}

/// Culprits, and those that wait for nobody, have depth 0. So does a cycle that leads to neither.
void assign_depths(std::vector<Box>& boxes) {
    for (auto& box : boxes) {
        if (box.finding->role == Finding::Role::culprit || box.finding->waits_for.empty()) box.depth = 0;
    }
    for (int depth = 0; depth < std::ssize(boxes); ++depth) {
        for (auto& box : boxes) {
            const auto is_there = [&](std::size_t other) {
                return other < boxes.size() && boxes[other].depth == depth;
            };
            if (box.depth < 0 && std::ranges::any_of(box.finding->waits_for, is_there)) box.depth = depth + 1;
        }
    }
    for (auto& box : boxes) box.depth = std::max(box.depth, 0);
}

/// Culprits stand on the left, where a long chain cannot push them out of sight. Gives the size.
std::pair<int, int> lay_out(std::vector<Box>& boxes) {
    assign_depths(boxes);
    std::vector<int> heights(std::ranges::max(boxes, {}, &Box::depth).depth + 1);
    const auto waits_within_first_column = [&](const Box& box) {
        return box.depth == 0 && !box.finding->waits_for.empty();
    };
    const int margin = std::ranges::any_of(boxes, waits_within_first_column) ? column_gap : 2;
    for (auto& box : boxes) {
        box.x = margin + (box.depth * (box_width + column_gap));
        box.y = 2 + heights[box.depth];
        heights[box.depth] += box.height() + row_gap;
    }
    return {margin + (static_cast<int>(heights.size()) * (box_width + column_gap)),
            std::ranges::max(heights)};
}

std::string arrow(const Box& from, const Box& to) {
    const auto curve = [](int x1, int y1, int bend1, int x2, int y2, int bend2) {
        return fmt::format(
            R"svg(<path class="wait" d="M{} {}C{} {} {} {} {} {}" marker-end="url(#wait-head)"/>)svg", x1, y1,
            x1 + bend1, y1, x2 + bend2, y2, x2, y2);
    };
    constexpr int bend = column_gap / 2;
    if (from.depth > to.depth)
        return curve(from.x, from.middle(), -bend, to.x + box_width, to.middle(), bend);
    if (from.depth < to.depth)
        return curve(from.x + box_width, from.middle() + padding, bend, to.x, to.middle() + padding, -bend);
    // Within a column, an arrow up and an arrow down take different ways. A cycle of culprits has the left
    // side to itself.
    const int reach = (from.y <= to.y ? bend : column_gap) * (from.depth == 0 ? -1 : 1);
    const int apart = from.y < to.y ? padding : -padding;
    const int edge = from.x + (from.depth == 0 ? 0 : box_width);
    return curve(edge, from.middle() + apart, reach, edge,
                 to.middle() + (&from == &to ? padding : -apart * 2), reach);
}

std::string box_markup(const Box& box) {
    const auto& finding = *box.finding;
    auto markup = fmt::format(R"svg(<g class="box {}" transform="translate({} {})"><title>{}</title>)svg"
                              R"(<rect width="{}" height="{}" rx="6"/>)",
                              to_string(finding.role), box.x, box.y,
                              escape_markup(ranks_text(finding.ranks, 200) + " " + finding.text), box_width,
                              box.height());
    int y = padding - 5;
    for (const auto& [classes, text] : box.lines) {
        y += line_height;
        markup += fmt::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", classes, padding, y,
                              escape_markup(text));
    }
    return markup + "</g>";
}

}  // namespace

std::string wait_graph(const Verdict& verdict) {
    if (verdict.findings.empty()) return {};
    std::vector<Box> boxes;
    RankSet left_out;
    for (const auto& finding : verdict.findings) {
        if (boxes.size() < most_boxes) {
            boxes.push_back(box_of(finding));
        } else {
            left_out.insert(finding.ranks);
        }
    }
    const auto [width, height] = lay_out(boxes);
    auto svg = fmt::format(
        R"(<svg class="graph" width="{}" height="{}"><marker id="wait-head" viewBox="0 0 10 10" refX="10" refY="5" )"
        R"(markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L10 5L0 10z"/></marker>)",
        width, height);
    for (const auto& box : boxes) {
        for (const auto other : box.finding->waits_for) {
            if (other < boxes.size()) svg += arrow(box, boxes[other]);
        }
    }
    for (const auto& box : boxes) svg += box_markup(box);
    auto note = std::string("An arrow points at the ranks that are waited for.");
    if (!left_out.empty()) note += fmt::format(" There was no room for {}.", ranks_text(left_out, 80));
    return text_element("p", "muted", note) + element("div", "scroll", svg + "</svg>");
}

}  // namespace ranktop::html
