#include "view/tui/views/sparkline.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "view/tui/marks.hpp"

namespace ranktop::tui {
namespace {

/// The values of the lowest bar and of the highest. Their least distance keeps noise from looking like news.
std::pair<double, double> scale_of(Metric metric, double lowest, double peak) {
    switch (metric) {
        case Metric::ram:
        case Metric::vram:
        case Metric::pss: return {lowest, std::max(peak, (lowest * 1.02) + 1e6)};
        case Metric::cpu:
        case Metric::gpu: return {0, std::max(peak, 100.0)};
        case Metric::disk_read:
        case Metric::disk_write: return {0, std::max(peak, 1e6)};
        default: return {0, std::max(peak, 1.0)};
    }
}

}  // namespace

std::string sparkline(Metric metric, std::span<const std::optional<double>> values, int width,
                      const Glyphs& glyphs) {
    values = values.last(std::min<std::size_t>(values.size(), width));
    double lowest = std::numeric_limits<double>::max();
    double peak = 0;
    const auto is_known = [](const std::optional<double>& value) { return value && std::isfinite(*value); };
    for (const auto& value : values) {
        if (!is_known(value)) continue;
        lowest = std::min(lowest, *value);
        peak = std::max(peak, *value);
    }
    const auto [bottom, top] = scale_of(metric, lowest, peak);
    const auto& bars = marks_of(glyphs).bars;
    std::string text(width - values.size(), ' ');
    for (const auto& value : values) {
        const double share = is_known(value) && top > bottom ? (*value - bottom) / (top - bottom) : 0;
        text += is_known(value) ? bars.at(std::lround(std::clamp(share, 0.0, 1.0) * 7)) : " ";
    }
    return text;
}

}  // namespace ranktop::tui
