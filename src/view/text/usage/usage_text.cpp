#include "view/text/usage/usage_text.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/brief_lists.hpp"
#include "model/sighting.hpp"
#include "view/text/phrases.hpp"
#include "view/text/usage/metric_text.hpp"

namespace ranktop {
namespace {

using Cells = std::vector<Line>;
using Lines = std::vector<Line>;

constexpr std::size_t max_rows = 32;
/// A remark that would go past this has a line of its own.
constexpr int max_row_width = 80;
constexpr int max_label_width = 24;
constexpr Style heading{Ink::muted};
constexpr std::array shared_metrics{Metric::cpu, Metric::ram, Metric::gpu, Metric::vram};

/// The first `word_columns` are set to the left, and the others to the right. A row's last cell is a remark.
void add_table(Lines& lines, const std::vector<Cells>& rows, std::size_t word_columns) {
    Lines table(rows.size());
    for (std::size_t column = 0; column + 1 < rows.front().size(); ++column) {
        int width = 0;
        for (const auto& row : rows) width = std::max(width, row[column].width());
        const int end = table.front().width() + (column == 0 ? 0 : 2) + width;
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto& cell = rows[row][column];
            table[row].pad_to(end - (column < word_columns ? width : cell.width())).add(cell).pad_to(end);
        }
    }
    lines.emplace_back();
    for (std::size_t row = 0; row < rows.size(); ++row) {
        lines.push_back(table[row]);
        const auto& remark = rows[row].back();
        if (remark.empty()) continue;
        if (table[row].width() + 2 + remark.width() > max_row_width) lines.emplace_back("    ");
        lines.back().add("  ").add(remark);
    }
}

std::string seconds_text(double seconds) {
    return seconds < 60 ? fmt::format("{:.{}f}s", seconds, seconds < 1 ? 2 : 1)
                        : duration_text(from_seconds(seconds));
}

Line facts_of(const UsageRun& run, const Glyphs& glyphs) {
    std::vector<std::string> hosts;
    for (const auto& [number, rank] : run.ranks()) hosts.push_back(rank.host);
    std::ranges::sort(hosts);
    hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
    const auto size = std::max(static_cast<std::size_t>(run.job().size.value_or(0)), run.ranks().size());
    auto who =
        (run.ranks().size() < size ? fmt::format("{} of ", run.ranks().size()) : "") + amount(size, "rank");
    if (size == 1 && run.job().launcher == chosen_launcher && !run.ranks().empty())
        who = fmt::format("pid {} with its descendants", run.ranks().begin()->second.pid.value_or(0));
    const auto samples = amount(static_cast<std::size_t>(run.sample_count()), "sample");
    return join_lines(
        std::array{Line(who), Line(brief_hosts(hosts)), Line(samples + " in " + seconds_text(run.seconds()))},
        glyphs);
}

Line total_remark(const UsageRun& run, Metric metric) {
    const auto sum = run.totals()[metric].sum().value_or(0);
    if (metric == Metric::cpu) return Line(seconds_text(sum / 100) + " in all; 100% is one core", heading);
    if (metric == Metric::pss) return Line("shared pages count once", heading);
    if (metric == Metric::gpu) return Line("100% is one GPU", heading);
    if (metric == Metric::disk_read || metric == Metric::disk_write)
        return sum > 0 ? Line(metric_text(Metric::ram, sum) + " in all", heading) : Line();
    const auto growth = run.ranks().size() == 1 ? run.ranks().begin()->second.growth[metric] : std::nullopt;
    return growth ? Line("keeps growing, by " + growth_text(*growth), {Ink::odd}) : Line();
}

void add_totals(Lines& lines, const UsageRun& run) {
    std::vector<Cells> rows{{Line(), Line("AVERAGE", heading), Line("PEAK", heading), Line()}};
    for (const auto metric : {Metric::cpu, Metric::ram, Metric::pss, Metric::gpu, Metric::vram,
                              Metric::disk_read, Metric::disk_write, Metric::threads}) {
        const auto& gauge = run.totals()[metric];
        if (!gauge.mean()) continue;
        rows.push_back({Line(metric_name(metric), {.bold = true}), Line(metric_text(metric, gauge.mean())),
                        Line(metric_text(metric, gauge.peak())), total_remark(run, metric)});
    }
    if (rows.size() > 1) add_table(lines, rows, 1);
}

Line rank_remark(const UsageRun::RankTotals& rank, const ByMetric<Standing>& standings) {
    std::vector<std::string> remarks;
    for (const auto metric : all_metrics) {
        const auto name = metric_name(metric);
        if (standings[metric] != Standing::usual && metric != Metric::pss)
            remarks.push_back(
                fmt::format("{} {}", name, standings[metric] == Standing::high ? "high" : "low"));
        if (rank.growth[metric])
            remarks.push_back(fmt::format("{} grows {}", name, growth_text(*rank.growth[metric])));
    }
    return Line(join(remarks, ", "), {Ink::odd});
}

/// Where there are too many rows, those with a remark go first. Gives how many were left out.
std::size_t shorten(std::vector<Cells>& rows) {
    const auto body = rows.size() - 1;
    if (body <= max_rows) return 0;
    std::vector<std::size_t> order(body);
    std::iota(order.begin(), order.end(), 1);
    std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(rows[row].back().empty(), row); });
    order.resize(max_rows);
    std::ranges::sort(order);
    std::vector<Cells> kept{rows.front()};
    for (const auto row : order) kept.push_back(std::move(rows[row]));
    rows = std::move(kept);
    return body - max_rows;
}

void add_long_table(Lines& lines, std::vector<Cells> rows, std::size_t word_columns, std::string_view noun) {
    const auto left_out = shorten(rows);
    add_table(lines, rows, word_columns);
    if (left_out > 0)
        lines.emplace_back(fmt::format("and {}; --format json has all", amount(left_out, noun)), heading);
}

void add_ranks(Lines& lines, const UsageRun& run, const Glyphs& glyphs) {
    std::vector<Metric> metrics;
    std::ranges::copy_if(shared_metrics, std::back_inserter(metrics),
                         [&](Metric metric) { return run.spreads()[metric].highest.peak().has_value(); });
    std::vector<Cells> rows{{Line("RANK", heading), Line("HOST", heading)}};
    for (const auto metric : metrics) {
        rows[0].emplace_back(metric_name(metric), heading);
        if (metric != Metric::vram) rows[0].emplace_back("SHARE", heading);
        if (metric == Metric::ram || metric == Metric::vram) rows[0].emplace_back("PEAK", heading);
    }
    rows[0].emplace_back();
    const auto outliers = run.outliers();
    for (const auto& [number, rank] : run.ranks()) {
        const auto& standings = outliers[rows.size() - 1];
        Cells cells{Line(std::to_string(number), {Ink::accent, true}),
                    Line(rank.host).cut_end(max_label_width, glyphs)};
        for (const auto metric : metrics) {
            const auto& gauge = rank.gauges[metric];
            const auto share = run.share_of(rank, metric).transform([](double part) { return 100 * part; });
            cells.emplace_back(metric_text(metric, gauge.mean()),
                               Style{standings[metric] == Standing::usual ? Ink::plain : Ink::odd});
            if (metric != Metric::vram) cells.emplace_back(metric_text(Metric::cpu, share), heading);
            if (metric == Metric::ram || metric == Metric::vram)
                cells.emplace_back(metric_text(metric, gauge.peak()));
        }
        cells.push_back(rank_remark(rank, standings));
        rows.push_back(std::move(cells));
    }
    add_long_table(lines, std::move(rows), 2, "more rank");
}

Line gpu_remark(const UsageRun::GpuTotals& gpu) {
    std::vector<std::string> faults;
    std::ranges::transform(gpu.use.device.faults, std::back_inserter(faults), &GpuFault::text);
    return Line(join(faults, "; "), {Ink::error});
}

void add_gpus(Lines& lines, const UsageRun& run, const Glyphs& glyphs) {
    std::vector<Cells> rows(1);
    for (const auto* name : {"GPU", "NAME", "RANKS", "USE", "PEAK VRAM", "DEVICE", "PEAK VRAM", "OF", ""})
        rows[0].emplace_back(name, heading);
    for (const auto& gpu : run.gpus()) {
        const auto& device = gpu.use.device;
        const auto total = device.memory_total_bytes.transform(
            [](std::uint64_t bytes) { return static_cast<double>(bytes); });
        rows.push_back(
            {Line(gpu.use.host).cut_end(max_label_width, glyphs).add(":" + device.label),
             Line(device.name).cut_end(max_label_width, glyphs),
             Line(gpu.use.ranks.empty() ? "-" : rank_label(gpu.use.ranks, max_label_width, glyphs)),
             Line(metric_text(Metric::gpu, gpu.percent.mean())),
             Line(metric_text(Metric::vram, gpu.memory_bytes.peak())),
             Line(metric_text(Metric::gpu, gpu.device_percent.mean())),
             Line(metric_text(Metric::vram, gpu.device_memory_bytes.peak())),
             Line(metric_text(Metric::vram, total)), gpu_remark(gpu)});
    }
    add_long_table(lines, std::move(rows), 3, "more GPU");
}

/// A disk that rests is left out.
Line figures_line(const Figures& figures, const Glyphs& glyphs) {
    Lines pieces;
    for (const auto metric : all_metrics) {
        const bool is_disk = metric == Metric::disk_read || metric == Metric::disk_write;
        if (!figures[metric] || (is_disk && figures[metric] == 0)) continue;
        pieces.push_back(Line(metric_name(metric), heading)
                             .add(" ")
                             .add(metric_text(metric, figures[metric]), {.bold = true}));
    }
    return join_lines(pieces, glyphs);
}

Line ending_of(const CommandEnd& command) {
    return Line(fmt::format("Exit status {}", command.status), {command.status == 0 ? Ink::good : Ink::error})
        .add(fmt::format(
            " after {}. On this host it took {} of CPU time, and its largest process peaked at {}.",
            seconds_text(command.seconds), seconds_text(command.cpu_seconds),
            bytes_text(command.peak_rss_bytes)));
}

}  // namespace

std::string usage_text(const UsageRun& run, const std::optional<CommandEnd>& command,
                       const TextStyle& style) {
    const auto& glyphs = glyphs_for(style.unicode);
    const int width = style.width.value_or(unlimited);
    Lines lines{Line(command_label(run.job().command, width), {.bold = true}).cut_end(width, glyphs),
                facts_of(run, glyphs)};
    add_totals(lines, run);
    if (run.sample_count() == 0)
        lines.insert(lines.end(), {Line(), Line("At the start: ").add(figures_line(run.at_start(), glyphs))});
    if (run.sample_count() > 0 && run.ranks().size() > 1) add_ranks(lines, run, glyphs);
    if (!run.gpus().empty()) add_gpus(lines, run, glyphs);
    if (command) lines.insert(lines.end(), {Line(), ending_of(*command)});
    std::string text;
    for (const auto& line : lines) {
        for (const auto& piece : line.wrap(width, 2)) print_line(text, piece, style);
    }
    return text;
}

Line live_usage_line(const Figures& total, Duration elapsed, std::optional<Duration> length,
                     const Glyphs& glyphs) {
    const Line time(duration_text(elapsed) + (length ? " of " + duration_text(*length) : ""));
    return join_lines(std::array{time, figures_line(total, glyphs)}, glyphs);
}

Line progress_bar(double done, int width, bool unicode) {
    Line bar(unicode ? "" : "[");
    bar.pad_to(bar.width() + static_cast<int>(std::clamp(done, 0.0, 1.0) * width), unicode ? "█" : "#",
               {Ink::accent});
    return unicode ? bar.pad_to(width, "░", heading) : bar.pad_to(width + 1, "-", heading).add("]");
}

}  // namespace ranktop
