#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/resources/figures.hpp"

namespace ranktop {

/// `CPU`, `Disk read`.
std::string_view metric_name(Metric metric);

/// `312%`, `1.2 GiB`, `40 MiB/s`, `17`, or a dash when it is unknown.
std::string metric_text(Metric metric, std::optional<double> value);

/// `12 MiB/min`.
std::string growth_text(double bytes_per_second);

}  // namespace ranktop
