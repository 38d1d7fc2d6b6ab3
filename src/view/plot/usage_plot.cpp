#include "view/plot/usage_plot.hpp"

#include <fmt/core.h>

#include "view/text/phrases.hpp"
#include "view/text/usage/metric_text.hpp"

namespace ranktop {
namespace {

struct Subject {
    const char* title;
    PlotUnit unit;
    std::vector<Metric> metrics;
    bool compares_ranks = true;
};

PlotPanel job_panel(const UsageRun& run, const Subject& subject) {
    PlotPanel panel{.title = subject.title, .unit = subject.unit};
    for (const auto metric : subject.metrics) {
        if (run.curves()[metric].peak())
            panel.lines.push_back({std::string(metric_name(metric)), &run.curves()[metric]});
    }
    if (subject.unit == PlotUnit::bytes_per_second) return panel;
    const auto metric = subject.metrics.front();
    panel.note = fmt::format("average {}, peak {}", metric_text(metric, run.totals()[metric].mean()),
                             metric_text(metric, run.totals()[metric].peak()));
    return panel;
}

PlotPanel ranks_panel(const UsageRun& run, const Subject& subject) {
    const auto metric = subject.metrics.front();
    PlotPanel panel{.title = fmt::format("{} by rank", subject.title), .unit = subject.unit};
    for (const auto& [number, rank] : run.ranks()) {
        if (rank.curves[metric].peak())
            panel.lines.push_back({fmt::format("rank {}", number), &rank.curves[metric]});
    }
    if (panel.lines.empty() || run.ranks().size() > UsageRun::max_ranks_with_curves) {
        const auto& spread = run.spreads()[metric];
        panel.lines = {{"median", &spread.median}, {"highest", &spread.highest}, {"lowest", &spread.lowest}};
    }
    return panel;
}

}  // namespace

Plot usage_plot(const UsageRun& run) {
    const std::vector<Subject> subjects{
        {"CPU", PlotUnit::percent, {Metric::cpu}},
        {"Memory", PlotUnit::bytes, {Metric::ram, Metric::pss}},
        {"GPU", PlotUnit::percent, {Metric::gpu}},
        {"GPU memory", PlotUnit::bytes, {Metric::vram}},
        {"Disk", PlotUnit::bytes_per_second, {Metric::disk_read, Metric::disk_write}, false},
        {"Threads", PlotUnit::count, {Metric::threads}, false},
    };
    const bool has_ranks = run.ranks().size() > 1;
    Plot plot{.title = run.job().command,
              .subtitle = fmt::format("{}{} in {}. 100% is one core or one GPU.",
                                      has_ranks ? amount(run.ranks().size(), "rank") + ", " : "",
                                      amount(static_cast<std::size_t>(run.sample_count()), "sample"),
                                      duration_text(from_seconds(run.seconds() + 0.5)))};
    for (const auto& subject : subjects) {
        if (!run.spreads()[subject.metrics.front()].highest.peak()) continue;
        plot.panels.push_back(job_panel(run, subject));
        if (has_ranks && subject.compares_ranks) plot.panels.push_back(ranks_panel(run, subject));
    }
    return plot;
}

}  // namespace ranktop
