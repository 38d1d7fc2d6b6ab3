#include "view/text/probe/probe_text.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "analysis/drift/wording.hpp"
#include "view/text/phrases.hpp"
#include "view/text/probe/probe_sections.hpp"

namespace ranktop {
namespace {

constexpr int max_label_width = 36;

class Page {
public:
    explicit Page(const TextStyle& style) : style_(style), glyphs_(glyphs_for(style.unicode)) {}

    void print(const Line& line, int indent) {
        const int width = style_.width.value_or(unlimited);
        for (const auto& piece : line.wrap(width, std::min(indent, width / 2)))
            print_line(text_, piece, style_);
    }

    void add(const ProbeSection& section) {
        if (section.entries.empty()) return;
        heading(section.title);
        int width = 0;
        for (const auto& entry : section.entries) width = widest(width, entry.label);
        for (const auto& [label, value] : section.entries)
            print(Line("  ").add(label, {Ink::muted}).pad_to(width + 2).add("  ").add(value), width + 4);
        for (const auto& line : section.matrix) print_line(text_, Line("  ").add(line), style_);
    }

    void add(std::span<const Difference> differences) {
        if (differences.empty()) return;
        heading("Differences");
        int width = 0;
        for (const auto& difference : differences) {
            for (const auto& value : difference.values)
                width = widest(width, drift::holders_text(value.holders));
        }
        for (const auto& difference : differences) {
            print(Line("  ").add(difference.key, {.bold = true}), 4);
            for (const auto& value : difference.values) add(difference.key, value, width);
        }
    }

    void add(std::span<const KnownFault> findings, bool name_holders) {
        if (findings.empty()) return;
        heading("Findings");
        for (const auto& finding : findings) {
            Line line("  ");
            line.add(finding.warning ? "warning: " : "note: ",
                     {finding.warning ? Ink::odd : Ink::muted, finding.warning});
            if (name_holders) line.add(drift::holders_text(finding.holders), {.bold = true}).add(": ");
            print(line.add(finding.summary), 4);
            print(Line("    ").add(glyphs_.right, {Ink::muted}).add(" ").add(finding.remedy), 6);
        }
    }

    void add(std::span<const Error> problems) {
        if (!problems.empty()) text_ += '\n';
        for (const auto& problem : problems) print(problem_line(problem, glyphs_), 2);
    }

    std::string take() && { return std::move(text_); }

private:
    static int widest(int width, std::string_view label) {
        const int own = Line(label).width();
        return own > max_label_width ? width : std::max(width, own);
    }

    void heading(std::string_view title) {
        text_ += '\n';
        print(Line(title, {Ink::accent, true}), 0);
    }

    void add(std::string_view key, const Difference::Value& value, int width) {
        const Style style{value.odd ? Ink::odd : Ink::plain};
        Line line("    ");
        line.add(value.odd ? glyphs_.odd : glyphs_.usual, style)
            .add(" ")
            .add(drift::holders_text(value.holders), style);
        if (!key.ends_with("_topo"))
            return print(line.pad_to(width + 6).add("  ").add(value.text, style), width + 8);
        print(line, 6);
        for (const auto& row : aligned_lines(value.text)) print_line(text_, Line("      ").add(row), style_);
    }

    const TextStyle& style_;
    const Glyphs& glyphs_;
    std::string text_;
};

}  // namespace

std::string probe_headline(std::span<const HostReport> reports, const Drift& drift) {
    std::set<std::string_view> files;
    std::size_t ranks = 0;
    std::size_t answered = 0;
    for (const auto& report : reports) {
        if (!report.file.empty()) files.insert(report.file);
        ranks += report.facts["ranks"].members.size();
        answered += report.answered() ? 1 : 0;
    }
    auto text = reports.size() == 1 ? reports.front().host : amount(reports.size(), "host");
    if (!files.empty()) text = amount(reports.size(), "saved report");
    if (answered < reports.size()) text += fmt::format(" ({} answered)", answered);
    if (ranks > 0 && files.empty()) text += ", " + amount(ranks, "rank");
    const auto warnings =
        static_cast<std::size_t>(std::ranges::count(drift.findings, true, &KnownFault::warning));
    text += ": ";
    if (answered > 1 || ranks > 1)
        text +=
            (drift.differences.empty() ? "no differences" : amount(drift.differences.size(), "difference")) +
            ", ";
    return text + (warnings == 0 ? "no warnings" : amount(warnings, "warning"));
}

std::string probe_text(std::span<const HostReport> reports, const Drift& drift, const TextStyle& style) {
    Page page(style);
    page.print(Line(probe_headline(reports, drift), {.bold = true}), 2);
    if (reports.size() == 1 && reports.front().answered()) {
        for (const auto& section : sections_of_host(reports.front().facts)) page.add(section);
    }
    if (reports.front().file.empty()) page.add(section_of_ranks(reports));
    page.add(drift.differences);
    page.add(drift.findings, reports.size() > 1 || reports.front().facts.has("ranks"));
    page.add(drift.problems);
    return std::move(page).take();
}

}  // namespace ranktop
