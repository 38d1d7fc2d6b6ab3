#include "view/plot/plot.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "view/text/line.hpp"
#include "view/text/markup.hpp"

namespace ranktop {
namespace {

constexpr int panel_width = 520;
constexpr int panel_height = 220;
constexpr int heading_height = 58;
constexpr int margin = 16;
constexpr int colour_count = 6;
constexpr int max_heading_cells = 100;
constexpr int legend_cell_width = 7;
/// With more points than this, only those that stand alone get a dot.
constexpr std::size_t max_dotted_points = 40;

// The drawing area within a panel.
constexpr double left = 80, right = panel_width - 24, top = 34, bottom = panel_height - 50;

constexpr std::string_view light_colours =
    "--paper:#fff;--ink:#1f2328;--muted:#59636e;--grid:#dfe3e8;"
    "--c0:#0b6bcb;--c1:#c75300;--c2:#14805e;--c3:#b0407f;--c4:#6f55c9;--c5:#80700a";
constexpr std::string_view dark_colours =
    "--paper:#14171c;--ink:#e6e9ee;--muted:#9ba5b1;--grid:#30363f;"
    "--c0:#5aabff;--c1:#ff9d4d;--c2:#44cf9f;--c3:#f28bc4;--c4:#b3a0ff;--c5:#dccb55";

/// Every colour has a plain value first, for programs that know no variables.
std::string style_sheet() {
    auto css = fmt::format(
        ".plot{{{0};font:12px system-ui,sans-serif}}@media(prefers-color-scheme:dark){{.plot{{{1}}}}}"
        "[data-theme=light] .plot{{{0}}}[data-theme=dark] .plot{{{1}}}",
        light_colours, dark_colours);
    css +=
        ".plot:root{background:var(--paper)}"
        ".plot .paper{fill:#fff;fill:var(--paper)}.plot text{fill:#59636e;fill:var(--muted)}"
        ".plot .title{fill:#1f2328;fill:var(--ink);font-size:14px;font-weight:600}"
        ".plot .grid{stroke:#dfe3e8;stroke:var(--grid)}"
        ".plot .curve{fill:none;stroke:currentColor;stroke-width:1.75;stroke-linejoin:round}"
        ".plot .range{fill:currentColor;opacity:.2}.plot circle{fill:currentColor}";
    for (int i = 0; i < colour_count; ++i) {
        const auto plain = light_colours.substr(light_colours.find(fmt::format("--c{}:", i)) + 5, 7);
        css += fmt::format(".plot .c{0}{{color:{1};color:var(--c{0})}}", i, plain);
    }
    return css;
}

std::string text_at(double x, double y, std::string_view attributes, std::string_view text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}"{}>{}</text>)", x, y, attributes, escape_markup(text));
}

struct Scales {
    const Axis& time;
    Axis values;

    [[nodiscard]] double x(double seconds) const { return left + (right - left) * seconds / time.end; }
    [[nodiscard]] double y(double value) const { return bottom - (bottom - top) * value / values.end; }
    [[nodiscard]] std::string place(double seconds, double value) const {
        return fmt::format("{:.1f},{:.1f} ", x(seconds), y(value));
    }
};

std::string grid_of(const Scales& scales) {
    std::string svg;
    for (const auto& [value, label] : scales.values.ticks) {
        svg += fmt::format(R"(<path class="grid" d="M{},{:.1f}H{}"/>)", left, scales.y(value), right);
        svg += text_at(left - 8, scales.y(value) + 4, R"( text-anchor="end")", label);
    }
    for (const auto& [seconds, label] : scales.time.ticks) {
        svg += fmt::format(R"(<path class="grid" d="M{:.1f},{}v5"/>)", scales.x(seconds), bottom);
        svg += text_at(scales.x(seconds), bottom + 18, R"( text-anchor="middle")", label);
    }
    return svg;
}

/// For points without a gap between them. Where they stand for several values, a band shows the extremes.
std::string stretch_of(std::span<const Series::Point> points, const Scales& scales, bool dotted) {
    std::string means;
    std::string peaks;
    std::string lows;
    std::string dots;
    for (std::size_t i = 0; i < points.size(); ++i) {
        const auto& [seconds, values] = points[i];
        const auto& mirrored = points[points.size() - 1 - i];
        means += scales.place(seconds, *values.mean());
        peaks += scales.place(seconds, *values.peak());
        lows += scales.place(mirrored.seconds, *mirrored.values.lowest());
        if (dotted || points.size() == 1)
            dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.2"/>)", scales.x(seconds),
                                scales.y(*values.mean()));
    }
    const auto band =
        peaks == means ? "" : fmt::format(R"(<polygon class="range" points="{}{}"/>)", peaks, lows);
    return fmt::format(R"({}<polyline class="curve" points="{}"/>{})", band, means, dots);
}

std::string curve_of(const Series& series, const Scales& scales) {
    const auto is_known = [](const Series::Point& point) { return point.values.mean().has_value(); };
    const auto points = series.points();
    std::string svg;
    for (auto start = std::ranges::find_if(points, is_known); start != points.end();) {
        const auto end = std::find_if_not(start, points.end(), is_known);
        svg += stretch_of({start, end}, scales, points.size() <= max_dotted_points);
        start = std::find_if(end, points.end(), is_known);
    }
    return svg;
}

std::string panel_of(const PlotPanel& panel, const Axis& time) {
    double peak = 0;
    for (const auto& line : panel.lines) peak = std::max(peak, line.series->peak().value_or(0));
    const Scales scales{time, value_axis(peak, panel.unit)};
    auto svg = text_at(margin, 18, R"( class="title")", panel.title) +
               text_at(right, 18, R"( text-anchor="end")", panel.note) + grid_of(scales);
    double legend_x = left;
    for (std::size_t i = 0; i < panel.lines.size(); ++i) {
        const auto& line = panel.lines[i];
        svg += fmt::format(R"(<g class="c{}"><title>{}</title>{})", i % colour_count,
                           escape_markup(line.name), curve_of(*line.series, scales));
        if (panel.lines.size() > 1) {
            svg += fmt::format(R"(<path class="curve" d="M{:.1f},{}h12"/>)", legend_x, bottom + 33);
            svg += text_at(legend_x + 16, bottom + 37, "", line.name);
            legend_x += 26 + legend_cell_width * Line(line.name).width();
        }
        svg += "</g>\n";
    }
    return svg;
}

Axis time_axis_of(const Plot& plot) {
    double seconds = 0;
    for (const auto& panel : plot.panels) {
        for (const auto& line : panel.lines) {
            if (!line.series->points().empty())
                seconds = std::max(seconds, line.series->points().back().seconds);
        }
    }
    return time_axis(seconds);
}

std::string shortened(const std::string& text) {
    return Line(text).cut_end(max_heading_cells, unicode_glyphs).text();
}

}  // namespace

std::string plot_element(const Plot& plot) {
    const bool has_heading = !plot.title.empty() || !plot.subtitle.empty();
    const std::size_t start = has_heading ? heading_height : margin / 2;
    auto svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" class="plot" role="img" aria-label="{2}" viewBox="0 0 {0} {1}">)"
        "\n<style>{3}</style>\n"
        R"(<rect class="paper" width="{0}" height="{1}"/>)",
        2 * panel_width, start + (plot.panels.size() + 1) / 2 * panel_height,
        escape_markup(plot.title.empty() ? "Plot over time" : shortened(plot.title)), style_sheet());
    if (has_heading)
        svg += text_at(margin, 24, R"( class="title")", shortened(plot.title)) +
               text_at(margin, 43, "", shortened(plot.subtitle));
    const auto time = time_axis_of(plot);
    for (std::size_t i = 0; i < plot.panels.size(); ++i) {
        svg += fmt::format("\n<g transform=\"translate({},{})\">{}</g>", i % 2 * panel_width,
                           start + i / 2 * panel_height, panel_of(plot.panels[i], time));
    }
    return svg + "\n</svg>\n";
}

std::string plot_document(const Plot& plot) {
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + plot_element(plot);
}

}  // namespace ranktop
