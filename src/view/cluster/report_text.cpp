#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/cluster/job_table.hpp"
#include "view/cluster/node_map.hpp"
#include "view/cluster/report.hpp"
#include "view/cluster/summary.hpp"
#include "view/cluster/words.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cluster {
namespace {

constexpr std::size_t most_node_rows = 100;
constexpr std::size_t most_users = 12;
constexpr std::size_t most_reasons = 20;

class Page {
public:
    Page(const TextStyle& style, const Print& print) : style_(style), print_(print) {}

    [[nodiscard]] int width() const { return style_.width.value_or(unlimited); }

    void add(const Line& line) {
        if (line.empty() || !outcome_) return;
        if (std::exchange(gap_wanted_, false)) text_ += '\n';
        for (const auto& part : line.wrap(width(), 2)) print_line(text_, part, style_);
        if (text_.size() > 1 << 16) std::ignore = flush();
    }
    void add(std::span<const Line> lines) {
        for (const auto& line : lines) add(line);
    }
    /// An empty line, if more follows.
    void gap() { gap_wanted_ = true; }

    Result<> flush() {
        if (outcome_) outcome_ = print_(std::exchange(text_, {}));
        return outcome_;
    }

private:
    const TextStyle& style_;
    const Print& print_;
    std::string text_;
    bool gap_wanted_ = false;
    Result<> outcome_;
};

void add_nodes(const Report& report, Time now, const Marks& marks, Page& page) {
    const auto& scene = report.scene;
    page.add(type_table(scene));
    page.add(users_line(scene, most_users));
    page.add(limit_lines(scene, *marks.glyphs));
    page.gap();
    const auto density = report.settings.density;
    const bool dense =
        density == Density::dense || (density == Density::automatic && scene.nodes.size() > most_node_rows);
    for (const auto& row : node_map(scene, {report.settings.mode, dense, page.width(), now}, marks))
        page.add(row.line);
    page.gap();
    if (dense) page.add(closed_lines(scene, most_reasons));
    page.add(reservation_lines(scene, now));
    page.gap();
}

void add_jobs(const Report& report, Time now, const Glyphs& glyphs, Page& page) {
    using enum Column;
    const auto& settings = report.settings;
    if (report.jobs.empty()) {
        const auto& cluster = *report.scene.cluster;
        if (cluster.lists_jobs)
            page.add(Line(cluster.jobs.empty() ? "no jobs" : "no job passes the filter", muted));
        return;
    }
    JobTable::Options options{.columns = settings.columns, .width = page.width(), .now = now};
    if (options.columns.empty()) {
        options.columns = {id,   name,   user, account, partition, state, priority,
                           gpus, memory, used, left,    start,     where};
        options.spare = {partition, account, priority, memory, used};
    }
    auto rows = fold_arrays(report.jobs, {settings.unfolded});
    for (auto& row : rows) row.foldable = !row.folded.empty();
    const JobTable table(report.scene, std::move(options), {rows}, glyphs);
    page.add(table.headings());
    for (const auto& row : rows) page.add(table.line(row));
}

Line verdict_cell(const Diagnosis& diagnosis) {
    const auto& verdict = diagnosis.verdict;
    if (diagnosis.job->phase != Phase::running) return Line(lower_case(diagnosis.job->state), muted);
    if (verdict.empty() || verdict == "unknown") return Line("unknown", muted);
    return Line(verdict, {verdict == "hung"      ? Ink::error
                          : verdict == "healthy" ? Ink::good
                                                 : Ink::odd,
                          true});
}

void add_diagnoses(std::span<const Diagnosis> diagnoses, Time now, const Glyphs& glyphs, Page& page) {
    if (diagnoses.empty()) return page.add(Line("you have no such jobs", muted));
    std::vector<std::vector<Line>> rows(1);
    for (const auto* heading : {"ID", "NAME", "VERDICT", "USED", "GPUS", "IDLE", "WHY"})
        rows.back().emplace_back(heading, muted);
    for (const auto& diagnosis : diagnoses) {
        const auto& job = *diagnosis.job;
        const bool pending = job.phase == Phase::pending;
        const auto start = expected_start_text(job, now);
        const auto why = pending ? plain_reason(job) + (start.empty() ? "" : "; starts " + start)
                                 : diagnosis.summary + diagnosis.error;
        const auto* no_count = job.gpus > 0 && job.phase == Phase::running ? "?" : "-";
        rows.push_back({Line(job.id).cut_end(24, glyphs), Line(job.name).cut_end(24, glyphs),
                        verdict_cell(diagnosis),
                        Line(job.used_seconds && !pending ? span_text(*job.used_seconds) : "-"),
                        Line(std::to_string(job.gpus)),
                        diagnosis.idle_gpus ? Line(std::to_string(*diagnosis.idle_gpus),
                                                   {diagnosis.idle_gpus > 0 ? Ink::error : Ink::plain})
                                            : Line(no_count, muted),
                        Line(why)});
    }
    page.add(in_columns(rows, 3));
}

}  // namespace

Result<> write_text(const Report& report, const TextStyle& style, const Print& print) {
    const auto& marks = marks_for(style.unicode);
    const auto& glyphs = *marks.glyphs;
    const auto& scene = report.scene;
    const auto now = present_of(report.state, report.now);
    Page page(style, print);
    page.add(join_lines(std::array{headline(scene, glyphs), age_line(report.state, report.now)}, glyphs));
    page.add(banners(scene, now));
    page.gap();
    if (report.request != nullptr) {
        const auto fit = fit_of(*report.request, *scene.cluster, scene.nodes);
        page.add(fit_lines(*report.request, fit, scene, now, style.width ? 20 : fit.places.size()));
    } else if (report.diagnoses != nullptr) {
        add_diagnoses(*report.diagnoses, now, glyphs, page);
    } else {
        if (report.settings.density != Density::none) add_nodes(report, now, marks, page);
        add_jobs(report, now, glyphs, page);
    }
    return page.flush();
}

}  // namespace ranktop::cluster
