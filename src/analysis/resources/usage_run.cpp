#include "analysis/resources/usage_run.hpp"

#include <algorithm>

namespace ranktop {

void UsageRun::add(const Snapshot& snapshot, double seconds) {
    const auto has_usage = [](const Rank& rank) { return rank.usage != nullptr; };
    if (snapshot.ended || (!snapshot.extras.usage && std::ranges::none_of(snapshot.ranks, has_usage))) return;
    if (first_seconds_ && seconds <= last_seconds_) return;
    job_ = snapshot.job;
    history_.add(snapshot);
    const double weight = seconds - std::exchange(last_seconds_, seconds);
    if (!first_seconds_) {
        first_seconds_ = seconds;
        at_start_ = history_.total();
        for (const auto& rank : snapshot.ranks) {
            if (rank.usage) ranks_[rank.number] = {.host = rank.host, .pid = rank.process->pid};
        }
        return;
    }
    if (std::ranges::any_of(snapshot.ranks, is_measured)) ++sample_count_;
    for (const auto metric : all_metrics) {
        totals_[metric].add(history_.total()[metric], weight);
        curves_[metric].add(this->seconds(), history_.total()[metric]);
    }
    add_ranks(snapshot, weight);
    add_spreads();
    add_gpus(snapshot, weight);
}

void UsageRun::add_ranks(const Snapshot& snapshot, double weight) {
    for (std::size_t i = 0; i < snapshot.ranks.size(); ++i) {
        const auto& rank = snapshot.ranks[i];
        if (!rank.usage && !ranks_.contains(rank.number)) continue;
        auto& totals = ranks_[rank.number];
        if (rank.usage) {
            totals.host = rank.host;
            totals.pid = rank.process->pid;
        }
        for (const auto metric : all_metrics) {
            const auto value = history_.figures()[i][metric];
            totals.gauges[metric].add(value, weight);
            sums_over_ranks_[metric] += value.value_or(0) * weight;
            if (value) totals.growth[metric] = history_.of(rank.number)->growth(metric);
            if (snapshot.ranks.size() <= max_ranks_with_curves) totals.curves[metric].add(seconds(), value);
        }
    }
}

void UsageRun::add_spreads() {
    for (const auto metric : all_metrics) {
        std::vector<double> values;
        Gauge extremes;
        for (const auto& figures : history_.figures()) {
            if (figures[metric]) values.push_back(*figures[metric]);
            extremes.add(figures[metric]);
        }
        spreads_[metric].lowest.add(seconds(), extremes.lowest());
        spreads_[metric].median.add(seconds(),
                                    values.empty() ? std::nullopt : std::optional(median_of(values)));
        spreads_[metric].highest.add(seconds(), extremes.peak());
    }
}

void UsageRun::add_gpus(const Snapshot& snapshot, double weight) {
    for (const auto& use : gpu_use_of(snapshot)) {
        const auto [place, is_new] = gpu_places_.try_emplace({use.host, use.device.id}, gpus_.size());
        if (is_new) gpus_.push_back({.use = use});
        auto& totals = gpus_[place->second];
        totals.use.ranks.insert(use.ranks);
        auto& faults = totals.use.device.faults;
        for (const auto& fault : use.device.faults) {
            // A count of errors that rises is still one fault.
            const auto known = std::ranges::find_if(faults, [&](const GpuFault& other) {
                return other.kind == fault.kind && (fault.kind != GpuFault::Kind::xid || other == fault);
            });
            (known == faults.end() ? faults.emplace_back() : *known) = fault;
        }
        totals.percent.add(use.percent, weight);
        totals.memory_bytes.add(use.memory_bytes, weight);
        totals.device_percent.add(use.device.percent, weight);
        if (const auto bytes = use.device.memory_used_bytes)
            totals.device_memory_bytes.add(static_cast<double>(*bytes), weight);
    }
}

std::vector<ByMetric<Standing>> UsageRun::outliers() const {
    std::vector<Figures> means;
    for (const auto& [number, rank] : ranks_) {
        auto& figures = means.emplace_back();
        for (const auto metric : all_metrics) figures[metric] = rank.gauges[metric].mean();
    }
    return find_outliers(means);
}

std::optional<double> UsageRun::share_of(const RankTotals& rank, Metric metric) const {
    const auto sum = rank.gauges[metric].sum();
    if (!sum || sums_over_ranks_[metric] <= 0) return std::nullopt;
    return *sum / sums_over_ranks_[metric];
}

}  // namespace ranktop
