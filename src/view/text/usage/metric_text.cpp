#include "view/text/usage/metric_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

std::string rounded_bytes(double bytes) {
    return bytes_text(static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 1e19)));
}

}  // namespace

std::string_view metric_name(Metric metric) {
    constexpr ByMetric<std::string_view> names{
        {"CPU", "RAM", "GPU", "VRAM", "PSS", "Disk read", "Disk write", "Threads"}};
    return names[metric];
}

std::string metric_text(Metric metric, std::optional<double> value) {
    if (!value) return "-";
    switch (metric) {
        case Metric::cpu:
        case Metric::gpu: return fmt::format("{:.{}f}%", *value, *value >= 0.05 && *value < 9.95 ? 1 : 0);
        case Metric::ram:
        case Metric::vram:
        case Metric::pss: return rounded_bytes(*value);
        case Metric::disk_read:
        case Metric::disk_write: return rounded_bytes(*value) + "/s";
        case Metric::threads: break;
    }
    return fmt::format("{:.0f}", *value);
}

std::string growth_text(double bytes_per_second) {
    return rounded_bytes(bytes_per_second * 60) + "/min";
}

}  // namespace ranktop
