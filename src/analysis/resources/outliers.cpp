#include "analysis/resources/outliers.hpp"

#include <algorithm>
#include <cmath>

#include "base/breath.hpp"

namespace ranktop {
namespace {

constexpr std::size_t min_ranks = 3;
/// In median absolute deviations, of which six are four standard deviations of a normal spread.
constexpr double min_deviations = 6;
constexpr double min_part_of_median = 0.3;

double least_that_matters(Metric metric) {
    switch (metric) {
        case Metric::cpu:
        case Metric::gpu: return 20;
        case Metric::ram:
        case Metric::vram:
        case Metric::pss: return 50e6;
        case Metric::disk_read:
        case Metric::disk_write: return 5e6;
        case Metric::threads: return 8;
    }
    return 0;
}

}  // namespace

double median_of(std::span<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

std::vector<ByMetric<Standing>> find_outliers(std::span<const Figures> ranks) {
    std::vector<ByMetric<Standing>> standings(ranks.size());
    for (const auto metric : all_metrics) {
        std::vector<double> values;
        for (const auto& rank : ranks) {
            breathe();
            if (rank[metric]) values.push_back(*rank[metric]);
        }
        if (values.size() < min_ranks) continue;
        const double median = median_of(values);
        for (auto& value : values) value = std::abs(value - median);
        const double margin = std::max(
            {min_deviations * median_of(values), min_part_of_median * median, least_that_matters(metric)});
        for (std::size_t i = 0; i < ranks.size(); ++i) {
            const double offset = ranks[i][metric].value_or(median) - median;
            if (std::abs(offset) > margin) standings[i][metric] = offset > 0 ? Standing::high : Standing::low;
        }
    }
    return standings;
}

}  // namespace ranktop
