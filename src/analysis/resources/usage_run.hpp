#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/resources/gpu_use.hpp"
#include "analysis/resources/history.hpp"
#include "analysis/resources/series.hpp"

namespace ranktop {

/// What a job used over a time: averages, peaks and curves. Its size does not grow with that time.
class UsageRun {
public:
    /// Up to so many ranks each have curves of their own.
    static constexpr std::size_t max_ranks_with_curves = 6;

    struct RankTotals {
        std::string host;
        std::optional<int> pid;
        ByMetric<Gauge> gauges;  ///< Weighted by seconds.
        ByMetric<std::optional<double>>
            growth;  ///< Bytes a second, as it was when the rank was last measured.
        ByMetric<Series> curves;
    };

    struct GpuTotals {
        GpuUse use;  ///< With all the ranks and faults that it has had.
        Gauge percent, memory_bytes;
        Gauge device_percent, device_memory_bytes;
    };

    /// How a metric is spread over the ranks.
    struct Spread {
        Series lowest, median, highest;
    };

    /// The first snapshot only gives rates their start. `seconds` must rise. One without usage is left out.
    void add(const Snapshot& snapshot, double seconds);

    [[nodiscard]] const Job& job() const { return job_; }
    /// Of the snapshots after the first, those in which a rank was alive.
    [[nodiscard]] int sample_count() const { return sample_count_; }
    /// From the first snapshot to the last.
    [[nodiscard]] double seconds() const { return last_seconds_ - first_seconds_.value_or(0); }
    [[nodiscard]] const ResourceHistory& history() const { return history_; }
    /// The sum at the first snapshot, which has no rates.
    [[nodiscard]] const Figures& at_start() const { return at_start_; }

    [[nodiscard]] const ByMetric<Gauge>& totals() const { return totals_; }
    [[nodiscard]] const ByMetric<Series>& curves() const { return curves_; }
    [[nodiscard]] const ByMetric<Spread>& spreads() const { return spreads_; }
    [[nodiscard]] const std::map<int, RankTotals>& ranks() const { return ranks_; }
    [[nodiscard]] const std::vector<GpuTotals>& gpus() const { return gpus_; }

    /// By their averages, in the order of `ranks`.
    [[nodiscard]] std::vector<ByMetric<Standing>> outliers() const;
    /// A rank's part of the job's use over the whole time, from 0 to 1.
    [[nodiscard]] std::optional<double> share_of(const RankTotals& rank, Metric metric) const;

private:
    void add_ranks(const Snapshot& snapshot, double weight);
    void add_spreads();
    void add_gpus(const Snapshot& snapshot, double weight);

    Job job_;
    int sample_count_ = 0;
    std::optional<double> first_seconds_;
    double last_seconds_ = 0;
    ResourceHistory history_;
    Figures at_start_;
    ByMetric<Gauge> totals_;
    ByMetric<double> sums_over_ranks_;
    ByMetric<Series> curves_;
    ByMetric<Spread> spreads_;
    std::map<int, RankTotals> ranks_;
    std::vector<GpuTotals> gpus_;
    std::map<std::pair<std::string, std::string>, std::size_t> gpu_places_;
};

}  // namespace ranktop
