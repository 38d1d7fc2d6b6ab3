#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/resources/growth.hpp"
#include "analysis/resources/outliers.hpp"

namespace ranktop {

/// The recent past of one rank's process.
class RankHistory {
public:
    static constexpr std::size_t length = 60;

    [[nodiscard]] const Figures& latest() const { return latest_; }

    /// Up to `length` values, the oldest first.
    [[nodiscard]] std::vector<std::optional<double>> recent(Metric metric) const;

    /// Among the ranks, by the mean of its last few values.
    [[nodiscard]] Standing standing(Metric metric) const { return standings_[metric]; }

    /// Bytes a second, if `Metric::ram` or `Metric::vram` keeps growing.
    [[nodiscard]] std::optional<double> growth(Metric metric) const;

private:
    friend class ResourceHistory;

    void add(const Rank& rank, const Figures& figures, std::size_t most_kept);
    [[nodiscard]] Figures smoothed() const;

    std::optional<int> pid_;
    std::uint64_t at_ms_ = 0;
    Figures latest_;
    std::vector<ByMetric<float>> recent_;  ///< NaN where unknown, which takes a quarter of the space.
    ByMetric<Standing> standings_;
    GrowthWatch ram_, vram_;
};

/// What a live table of ranks shows, in about 3 kB for each. Of many thousands it keeps fewer values.
class ResourceHistory {
public:
    /// Snapshots must come in order of time. One without usage changes nothing.
    void add(const Snapshot& snapshot);

    /// Null for a rank that has never been measured.
    [[nodiscard]] const RankHistory* of(int rank) const;

    /// Of the last snapshot: in the order of its ranks, and their sum.
    [[nodiscard]] const std::vector<Figures>& figures() const { return figures_; }
    [[nodiscard]] const Figures& total() const { return total_; }

private:
    std::vector<Counters> counters_;
    std::vector<Figures> figures_;
    Figures total_;
    std::vector<std::unique_ptr<RankHistory>> ranks_;  ///< By number.
};

}  // namespace ranktop
