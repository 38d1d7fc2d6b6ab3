#include "view/plot/axis.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace ranktop {
namespace {

constexpr int value_steps = 5;
constexpr int time_steps = 6;

struct Scale {
    double size;
    const char* suffix;
};

/// The least of 1, 2 and 5 times a power of ten that is at least `least`.
double round_step(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5}) {
        if (factor * power >= least) return factor * power;
    }
    return 10 * power;
}

Scale scale_of(double peak, PlotUnit unit) {
    if (unit == PlotUnit::count) return {1, ""};
    if (unit == PlotUnit::percent) return {1, "%"};
    Scale scale{1, " B"};
    for (const auto* suffix : {" KiB", " MiB", " GiB", " TiB", " PiB"}) {
        if (peak >= scale.size * 1024) scale = {scale.size * 1024, suffix};
    }
    return scale;
}

Axis with_ticks(double end, double step, Scale scale, const char* ending = "") {
    Axis axis{.end = end};
    for (int i = 0; i * step * scale.size <= end * (1 + 1e-9); ++i)
        axis.ticks.push_back({i * step * scale.size,
                              i == 0 ? "0" : fmt::format("{:.9g}{}{}", i * step, scale.suffix, ending)});
    return axis;
}

}  // namespace

Axis value_axis(double peak, PlotUnit unit) {
    peak = std::isfinite(peak) ? std::clamp(peak, unit == PlotUnit::percent ? 10.0 : 3.0, 1e20) : 1e20;
    const auto scale = scale_of(peak, unit);
    const double step = round_step(peak / scale.size / value_steps);
    return with_ticks(std::ceil(peak / scale.size / step) * step * scale.size, step, scale,
                      unit == PlotUnit::bytes_per_second ? "/s" : "");
}

Axis time_axis(double seconds) {
    seconds = std::isfinite(seconds) ? std::clamp(seconds, 0.01, 1e12) : 1e12;
    Scale scale{1, " s"};
    for (const auto larger : {Scale{60, " min"}, Scale{3600, " h"}, Scale{86400, " d"}}) {
        if (seconds >= 3 * larger.size) scale = larger;
    }
    return with_ticks(seconds, round_step(seconds / scale.size / time_steps), scale);
}

}  // namespace ranktop
