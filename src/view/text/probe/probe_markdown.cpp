#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/drift/wording.hpp"
#include "base/unicode.hpp"
#include "view/text/probe/probe_sections.hpp"
#include "view/text/probe/probe_text.hpp"

namespace ranktop {
namespace {

/// No markup, link, mention or formula survives.
std::string plain(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        if (std::string_view("\\`*_[]<>|~&#$").contains(letter)) escaped += '\\';
        escaped += letter;
        if (letter == '@') escaped += "&#8203;";
    }
    return escaped;
}

/// For a cell of a table, in which a bar needs its backslash even inside code.
std::string code(std::string_view text) {
    std::string inside;
    std::size_t run = 0;
    std::size_t longest = 0;
    for (const char letter : printable(text)) {
        run = letter == '`' ? run + 1 : 0;
        longest = std::max(longest, run);
        inside += letter == '|' ? "\\|" : std::string(1, letter);
    }
    return fmt::format("{0}{1}{2}{1}{0}", std::string(longest + 1, '`'), longest > 0 ? " " : "", inside);
}

void add_section(std::string& page, const ProbeSection& section) {
    if (section.entries.empty()) return;
    page += fmt::format("\n| {} | |\n|---|---|\n", section.title);
    for (const auto& [label, value] : section.entries)
        page += fmt::format("| {} | {} |\n", code(label), code(value));
    if (!section.matrix.empty()) page += '\n';
    for (const auto& line : section.matrix) page += "    " + printable(line) + "\n";
}

void add_drift(std::string& page, const Drift& drift) {
    if (!drift.differences.empty()) page += "\n### Differences\n\n| Key | Where | Value |\n|---|---|---|\n";
    for (const auto& difference : drift.differences) {
        for (const auto& value : difference.values) {
            page += fmt::format("| {0} | {1}{2}{1} | {3} |\n",
                                &value == &difference.values.front() ? code(difference.key) : "",
                                value.odd ? "**" : "", code(drift::holders_text(value.holders)),
                                code(value.text));
        }
    }
    if (!drift.findings.empty()) page += "\n### Findings\n\n";
    for (const auto& finding : drift.findings) {
        page += fmt::format("- **{}** on {}: {}. Remedy: {}.\n", finding.warning ? "Warning" : "Note",
                            plain(drift::holders_text(finding.holders)), plain(finding.summary),
                            plain(finding.remedy));
    }
    if (!drift.problems.empty()) page += "\n### Not answered\n\n";
    for (const auto& problem : drift.problems) page += "- " + plain(problem.text()) + "\n";
}

/// The live host that has the fewest odd values. Null if there is none.
const HostReport* most_usual(std::span<const HostReport> reports, const Drift& drift) {
    std::map<std::string_view, int> oddities;
    for (const auto& difference : drift.differences) {
        for (const auto& value : difference.values) {
            for (const auto& host : value.holders.hosts) oddities[host] += value.odd ? 1 : 0;
        }
    }
    const HostReport* best = nullptr;
    for (const auto& report : reports) {
        if (report.answered() && report.file.empty() &&
            (best == nullptr || oddities[report.host] < oddities[best->host]))
            best = &report;
    }
    return best;
}

}  // namespace

std::string probe_markdown(std::span<const HostReport> reports, const Drift& drift) {
    auto page = "## Environment of " + plain(probe_headline(reports, drift)) + "\n";
    add_drift(page, drift);
    const auto* usual = most_usual(reports, drift);
    if (usual == nullptr) return page;
    page += "\n### " + plain(usual->host) + (reports.size() > 1 ? ", the most usual host\n" : "\n");
    for (const auto& section : sections_of_host(usual->facts)) add_section(page, section);
    add_section(page, section_of_ranks(reports));
    return page;
}

}  // namespace ranktop
