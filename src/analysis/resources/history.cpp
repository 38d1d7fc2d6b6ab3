#include "analysis/resources/history.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/breath.hpp"
#include "model/usage.hpp"

namespace ranktop {
namespace {

constexpr std::size_t smoothing_length = 5;
constexpr std::size_t most_values_of_job = 500'000;

}  // namespace

std::vector<std::optional<double>> RankHistory::recent(Metric metric) const {
    std::vector<std::optional<double>> values(recent_.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isnan(recent_[i][metric])) values[i] = recent_[i][metric];
    }
    return values;
}

std::optional<double> RankHistory::growth(Metric metric) const {
    if (!latest_[metric]) return std::nullopt;
    if (metric == Metric::ram) return ram_.rate();
    return metric == Metric::vram ? vram_.rate() : std::nullopt;
}

void RankHistory::add(const Rank& rank, const Figures& figures, std::size_t most_kept) {
    if (rank.usage) {
        if (rank.process->pid != pid_) *this = {};
        pid_ = rank.process->pid;
        // A slow host's last answer stands in for a while.
        if (std::exchange(at_ms_, rank.usage->at_ms) == rank.usage->at_ms && !recent_.empty()) return;
    }
    latest_ = figures;
    recent_.reserve(most_kept);
    if (recent_.size() >= most_kept) recent_.erase(recent_.begin());
    auto& packed = recent_.emplace_back();
    for (const auto metric : all_metrics) packed[metric] = static_cast<float>(figures[metric].value_or(NAN));
    const double seconds = static_cast<double>(at_ms_) / 1000;
    if (const auto bytes = figures[Metric::ram]) ram_.add(seconds, *bytes);
    if (const auto bytes = figures[Metric::vram]) vram_.add(seconds, *bytes);
}

Figures RankHistory::smoothed() const {
    Figures means;
    for (const auto metric : all_metrics) {
        if (!latest_[metric]) continue;
        double sum = 0;
        int count = 0;
        for (const auto& packed : std::span(recent_).last(std::min(recent_.size(), smoothing_length))) {
            if (std::isnan(packed[metric])) continue;
            sum += packed[metric];
            ++count;
        }
        means[metric] = sum / count;
    }
    return means;
}

void ResourceHistory::add(const Snapshot& snapshot) {
    const auto has_usage = [](const Rank& rank) { return rank.usage != nullptr; };
    if (!snapshot.extras.usage && std::ranges::none_of(snapshot.ranks, has_usage)) return;
    figures_ = std::vector<Figures>();  // Or a large job would hold both lists.
    figures_ = figures_of(snapshot, std::exchange(counters_, {}));
    counters_ = counters_of(snapshot);

    std::vector<RankHistory*> present;
    std::vector<Figures> means;
    means.reserve(snapshot.ranks.size());
    const auto most_kept =
        std::clamp(most_values_of_job / (snapshot.ranks.size() + 1), smoothing_length, RankHistory::length);
    for (std::size_t i = 0; i < snapshot.ranks.size(); ++i) {
        const auto& rank = snapshot.ranks[i];
        breathe();
        if (!rank.usage && of(rank.number) == nullptr) continue;
        if (rank.number >= std::ssize(ranks_)) ranks_.resize(rank.number + 1);
        if (!ranks_[rank.number]) ranks_[rank.number] = std::make_unique<RankHistory>();
        auto* history = present.emplace_back(ranks_[rank.number].get());
        history->add(rank, figures_[i], most_kept);
        figures_[i] = history->latest();
        means.push_back(history->smoothed());
    }
    total_ = total_of(snapshot, figures_);
    const auto standings = find_outliers(means);
    for (std::size_t i = 0; i < present.size(); ++i) present[i]->standings_ = standings[i];
}

const RankHistory* ResourceHistory::of(int rank) const {
    return rank >= 0 && rank < std::ssize(ranks_) ? ranks_[rank].get() : nullptr;
}

}  // namespace ranktop
