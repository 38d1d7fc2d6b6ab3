#include "view/text/jobs_text.hpp"

#include <algorithm>
#include <array>

#include "model/brief_lists.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

using Cells = std::array<Line, 5>;

Cells cells_of(const Job& job, int width, const Glyphs& glyphs) {
    const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
    return {Line(job.id, {Ink::accent, true}), Line(or_dash(job.launcher)),
            Line(job.size ? std::to_string(*job.size) : "?"),
            Line(or_dash(brief_hosts(job.hosts))).cut_end(width / 4, glyphs),
            Line(command_label(job.command, width / 2))};
}

}  // namespace

std::vector<Line> jobs_table(std::span<const Job> jobs, int width, const Glyphs& glyphs) {
    const Style heading{Ink::muted};
    std::vector<Cells> rows{{Line("JOB", heading), Line("LAUNCHER", heading), Line("RANKS", heading),
                             Line("HOSTS", heading), Line("COMMAND", heading)}};
    for (const auto& job : jobs) rows.push_back(cells_of(job, width, glyphs));

    std::vector<Line> lines(rows.size());
    int start = 0;
    for (std::size_t column = 0; column < Cells{}.size(); ++column) {
        int end = start;
        for (std::size_t row = 0; row < rows.size(); ++row) {
            end = std::max(end, lines[row].pad_to(start).add(rows[row][column]).width());
        }
        start = end + 2;
    }
    return lines;
}

std::string jobs_text(std::span<const Job> jobs, const TextStyle& style) {
    std::string text;
    if (jobs.empty()) return text;
    const auto table = jobs_table(jobs, style.width.value_or(unlimited), glyphs_for(style.unicode));
    for (const auto& line : table) print_line(text, line, style);
    return text;
}

}  // namespace ranktop
