#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/resources/figures.hpp"

namespace ranktop {

enum class Standing : std::int8_t { usual, low, high };

/// For each rank and metric, whether it lies far from the median: by much more than the ranks' own spread, by
/// a good part of the median, and by an amount that matters. It takes three ranks to tell.
std::vector<ByMetric<Standing>> find_outliers(std::span<const Figures> ranks);

/// The middle one of values that must not be empty, which are reordered.
double median_of(std::span<double> values);

}  // namespace ranktop
