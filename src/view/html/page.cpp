#include "view/html/page.hpp"

#include <fmt/core.h>

#include "analysis/as_asked.hpp"
#include "analysis/timeline/heat_map.hpp"
#include "base/text.hpp"
#include "model/host_list.hpp"
#include "model/profile.hpp"
#include "view/flame/flame_svg.hpp"
#include "view/html/elements.hpp"
#include "view/html/sections.hpp"
#include "view/plot/usage_plot.hpp"
#include "view/text/markup.hpp"
#include "view/text/phrases.hpp"
#include "view/text/time_text.hpp"

namespace ranktop::html {
namespace {

// The policy keeps the page from reaching the network, whatever it holds.
constexpr std::string_view head =
    R"(<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">)"
    R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; )"
    R"(script-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"><link rel="icon" href="data:,">)";

constexpr std::string_view controls =
    R"(<input id="find" type="search" placeholder="Find ranks: 37, 0-63" aria-label="Find ranks">)"
    R"(<button id="theme" type="button">Light or dark</button>)";

struct Section {
    std::string_view id;
    std::string_view title;
    std::string markup;
    std::string note;
};

std::string job_line(const Snapshot& snapshot) {
    const auto& job = snapshot.job;
    const auto hosts = Line(compress_hosts(job.hosts)).cut_end(80, unicode_glyphs);
    const Line slurm_job(job.slurm_job.empty() || job.slurm_job == job.id ? ""
                                                                          : "Slurm job " + job.slurm_job);
    const std::array parts{Line(amount(snapshot.ranks.size(), "rank")), Line(job.launcher), hosts,
                           Line("job " + job.id), slurm_job};
    return join_lines(parts, unicode_glyphs).text();
}

}  // namespace

struct Page::History {
    [[nodiscard]] std::string plots() const {
        if (usage.sample_count() == 0) return {};
        auto plot = usage_plot(usage);
        plot.title = plot.subtitle = "";
        return plot.panels.empty() ? "" : element("div", "scroll", plot_element(plot));
    }

    [[nodiscard]] std::string span_text() const {
        const auto columns = map.columns();
        const auto zone = iso_time(columns.back().last).substr(23);
        return fmt::format("{} from {} to {} (UTC{}).", amount(samples, "sample"),
                           date_time_text(columns.front().first), date_time_text(columns.back().last), zone);
    }

    bool native = false;
    std::size_t samples = 0;
    double seconds = 0;
    HeatMap map;
    UsageRun usage;
    Profile profile;
};

Page::Page(bool native) : history_(std::make_unique<History>()) {
    history_->native = native;
}

Page::~Page() = default;

void Page::add(const Snapshot& snapshot, Verdict::Kind verdict, std::optional<Duration> stood_for) {
    if (snapshot.ended) return;
    auto& history = *history_;
    if (history.samples++ > 0) {
        const auto step = snapshot.taken_at - history.map.columns().back().last;
        history.seconds += std::max(to_seconds(step), 0.001);
    }
    history.usage.add(snapshot, history.seconds);
    std::span<const Figures> figures = history.usage.history().figures();
    if (!snapshot.extras.usage || figures.size() != snapshot.ranks.size()) figures = {};
    history.map.add(snapshot, figures, verdict);
    add_snapshot(history.profile, as_asked(snapshot, {.native = history.native}), stood_for);
}

std::string Page::render(const PageFacts& facts) const {
    const auto& shown = *facts.shown;
    const auto& verdict = *facts.verdict;
    const auto at = "At " + date_time_text(shown.taken_at) + ".";
    const std::array<Section, 7> sections{{
        {"verdict", "Verdict",
         verdict_card(verdict) + problem_list(shown.problems) + problem_list(facts.problems), at},
        {"waits", "Wait graph", wait_graph(verdict)},
        {"stacks", "Stacks", stack_tree(shown, verdict.culprits),
         at + " Outermost call first; they branch where ranks part."},
        {"heat", "Ranks over time", heat_map(history_->map, verdict.culprits),
         "Drag down the map to zoom in on ranks. Where ranks share a line, a culprit or a rare outlier is "
         "drawn first."},
        {"resources", "Resources", history_->plots()},
        {"flame", "Flame graph",
         history_->profile.samples() > 0 ? element("div", "scroll", flame_svg_element(history_->profile))
                                         : ""},
        {"drift", "Environment", facts.drift != nullptr ? drift_table(*facts.drift) : ""},
    }};
    std::string links;
    std::string body;
    for (const auto& [id, title, markup, note] : sections) {
        if (markup.empty()) continue;
        links += fmt::format(R"(<a href="#{}">{}</a>)", id, title);
        body += fmt::format("<section id=\"{}\"><h2>{}</h2>{}{}</section>\n", id, title,
                            text_element("p", "muted", note), markup);
    }
    const auto name = shown.job.command.empty() ? "job " + shown.job.id : shown.job.command;
    const auto title = fmt::format("{}: {}", to_string(verdict.kind), command_label(name, 60));
    const auto header = text_element("h1", "", Line(name).cut_end(400, unicode_glyphs).text()) +
                        text_element("p", "", job_line(shown)) +
                        text_element("p", "muted", history_->span_text() + " " + join(facts.notes, " "));
    return fmt::format(
        "{}{}<title>{}</title>\n<style>{}</style></head>\n<body><header>{}</header><nav>{}{}</nav>\n"
        "<main>{}</main><footer class=\"muted\">Made by "
        "ranktop.</footer>\n<script>{}</script></body></html>\n",
        page_start, head, escape_markup(title), page_style(), header, links, controls, body, page_script());
}

}  // namespace ranktop::html
