#include "view/tui/pages.hpp"

#include <algorithm>

#include "model/brief_lists.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/row_layout.hpp"
#include "view/text/verdict_text.hpp"
#include "view/tui/marks.hpp"
#include "view/tui/views/wait_graph.hpp"

namespace ranktop::tui {
namespace {

constexpr std::size_t most_ranges_in_full = 500;

/// Headings, and under them names with their values.
class Sheet {
public:
    explicit Sheet(int width) : width_(width) {}

    void heading(std::string_view text) {
        if (!lines.empty()) lines.emplace_back();
        lines.emplace_back(text, Style{.bold = true});
    }

    void paragraph(const Line& text, int indent) {
        std::ranges::move(text.wrap(width_, indent), std::back_inserter(lines));
    }

    void entry(Line name, const Line& value) {
        if (!value.empty()) paragraph(name.pad_to(name_width).add(value), name_width);
    }

    void fact(std::string_view name, std::string_view value) { entry(Line(name, {Ink::muted}), Line(value)); }

    std::vector<Line> lines;

private:
    static constexpr int name_width = 12;
    int width_;
};

Column page_of(std::string_view title, std::vector<Line> lines) {
    Column page{.title = Line(title, {Ink::accent, true})};
    for (auto& line : lines) page.rows.push_back({.id = {.kind = RowKind::text}, .text = std::move(line)});
    return page;
}

void add_keys(Sheet& sheet, Mode mode) {
    sheet.heading("Keys");
    for (const auto& binding : bindings(mode))
        sheet.entry(Line(binding.label, {Ink::accent, true}), Line(binding.meaning));
    sheet.entry(Line("mouse", {Ink::accent, true}), Line("click to select, wheel to scroll"));
    sheet.entry(Line("Shift-drag", {Ink::accent, true}), Line("copy text, in most terminals"));
}

void add_timeline_marks(Sheet& sheet, const Marks& marks) {
    sheet.heading("Timeline");
    sheet.entry(Line(marks.bars[0]).add(marks.bars[3]).add(marks.bars[7]),
                Line("how many ranks are outside the largest group"));
    for (std::size_t index = 0; index < marks.verdicts.size(); ++index) {
        const auto kind = static_cast<Verdict::Kind>(index);
        sheet.entry(Line(marks.verdicts.at(index), {ink_of(kind)}), Line(to_string(kind)));
    }
}

void add_marks(Sheet& sheet, Mode mode, const Glyphs& glyphs) {
    const auto& marks = marks_of(glyphs);
    const Style muted{Ink::muted};
    sheet.heading("Marks");
    sheet.entry(Line(glyphs.usual, {Ink::accent, true}), Line("ranks with the same stack"));
    sheet.entry(Line(glyphs.odd, {Ink::odd, true}), Line("an odd group: few ranks, apart from most"));
    sheet.entry(Line(marks.culprit, {Ink::error, true}), Line("ranks that the verdict names"));
    sheet.entry(Line(glyphs.hole, {Ink::error, true}), Line("a hole: ranks whose stack is not known"));
    sheet.entry(Line().pad_to(3, glyphs.parting, {Ink::odd}), Line("where stacks part"));
    sheet.entry(Line(glyphs.folded, muted), Line("folded frames"));
    sheet.entry(Line(glyphs.repeat, muted), Line("folded recursion"));
    sheet.entry(Line("bold", {.bold = true}), Line("the innermost frame of your own code"));
    sheet.entry(Line(glyphs.source, muted), Line("its line of source"));
    sheet.entry(Line("(edited)", {Ink::odd}), Line("the file changed after the process started"));
    sheet.entry(Line("grey", muted), Line("a library's frame"));
    sheet.entry(Line(glyphs.native, {Ink::native, true}), Line("a C, C++ or Fortran frame"));
    sheet.entry(Line(glyphs.wait, {Ink::accent, true}), Line("what the kernel knows of the thread"));
    sheet.entry(Line("still", muted), Line("how long the stack has been seen unchanged"));
    sheet.entry(Line(marks.above, {Ink::odd}).add(" ").add(marks.below, {Ink::odd}),
                Line("far above or below the other ranks"));
    sheet.entry(Line(marks.growing, {Ink::error}), Line("memory that keeps growing"));
    if (mode == Mode::review) add_timeline_marks(sheet, marks);
}

}  // namespace

Column help_page(Mode mode, int width, const Glyphs& glyphs) {
    constexpr int sheet_width = 58;
    const bool side_by_side = width >= sheet_width * 2;
    Sheet keys(side_by_side ? sheet_width : width);
    add_keys(keys, mode);
    if (!side_by_side) {
        add_marks(keys, mode, glyphs);
        return page_of("help", std::move(keys.lines));
    }
    Sheet marks(sheet_width);
    add_marks(marks, mode, glyphs);
    keys.lines.resize(std::max(keys.lines.size(), marks.lines.size()));
    for (std::size_t row = 0; row < marks.lines.size(); ++row)
        keys.lines[row].pad_to(sheet_width + 2).add(marks.lines[row]);
    return page_of("help", std::move(keys.lines));
}

Column why_page(const Verdict* verdict, std::string_view otherwise, int width, const Glyphs& glyphs) {
    if (verdict == nullptr) return page_of("why", Line(otherwise, {Ink::muted}).wrap(width));
    Sheet sheet(width);
    if (auto graph = wait_graph(*verdict, width, glyphs); !graph.empty()) {
        sheet.heading("Who waits for whom");
        std::ranges::move(graph, std::back_inserter(sheet.lines));
        sheet.lines.emplace_back();
    }
    std::ranges::move(verdict_lines(*verdict, width, glyphs), std::back_inserter(sheet.lines));
    return page_of("why", std::move(sheet.lines));
}

Column info_page(const Scene& scene, int rank, const Row* row, int width, const Glyphs& glyphs) {
    const auto& snapshot = *scene.snapshot;
    Sheet sheet(width);
    if (!snapshot.problems.empty()) sheet.heading("Problems");
    for (const auto& problem : snapshot.problems) sheet.paragraph(problem_line(problem, glyphs), 2);

    sheet.heading("Job");
    sheet.fact("command", snapshot.job.command);
    sheet.fact("id", snapshot.job.id);
    sheet.fact("launcher", snapshot.job.launcher);
    sheet.fact("Slurm job", snapshot.job.slurm_job);
    sheet.fact("size", snapshot.job.size ? amount(*snapshot.job.size, "rank") : "unknown");
    sheet.fact("hosts", brief_hosts(snapshot.job.hosts));

    if (row != nullptr && row->id.kind == RowKind::frame) {
        const auto& frame = *row->frames.front();
        sheet.heading("Selected frame");
        sheet.fact("function", full_name(frame));
        sheet.entry(Line("place", {Ink::muted}), full_place(frame));
        if (!frame.file.empty()) sheet.fact("library", frame.library);
        if (row->source != nullptr) sheet.entry(Line("source", {Ink::muted}), source_line(*row->source));
    }
    if (const auto index = scene.group_of(rank)) {
        const auto& group = scene.groups[*index];
        sheet.heading("Selected group");
        sheet.fact("size", amount(group.members.size(), "rank"));
        sheet.fact("error", group.hole ? group.hole->reason.text() : "");
        sheet.fact("hosts", hosts_text(group));
        sheet.fact("ranks", group.ranks.ranges().size() > most_ranges_in_full ? brief_ranks(group.ranks)
                                                                              : group.ranks.to_string());
    }
    return page_of("info", std::move(sheet.lines));
}

}  // namespace ranktop::tui
