#include "analysis/look_history.hpp"

#include <algorithm>

#include "model/packed_ranks.hpp"

namespace ranktop {
namespace {

/// Judging takes time for each rank of each look, so a large job gets fewer.
std::size_t most_looks(const Snapshot& look) {
    return std::clamp<std::size_t>(400'000 / std::max<std::size_t>(count_ranks(look), 1), 4, 64);
}

/// Never the first or the last.
void drop_densest(std::vector<std::shared_ptr<const Snapshot>>& looks) {
    const auto gap_around = [&](std::size_t index) {
        return looks[index + 1]->taken_at - looks[index - 1]->taken_at;
    };
    std::size_t densest = 1;
    for (std::size_t i = 2; i + 1 < looks.size(); ++i) {
        if (gap_around(i) < gap_around(densest)) densest = i;
    }
    looks.erase(looks.begin() + static_cast<std::ptrdiff_t>(densest));
}

}  // namespace

void LookHistory::add(std::shared_ptr<const Snapshot> snapshot) {
    if (!looks_.empty() &&
        (snapshot->job.id != looks_.back()->job.id || snapshot->taken_at < looks_.back()->taken_at))
        clear();
    lighten();
    looks_.push_back(std::move(snapshot));
    const auto time_of = [this](std::size_t index) { return looks_[index]->taken_at; };
    while (looks_.size() > fewest_ && time_of(looks_.size() - 1) - time_of(1) >= span_)
        looks_.erase(looks_.begin());
    if (looks_.size() > most_looks(*looks_.back())) drop_densest(looks_);
}

void LookHistory::lighten() {
    if (looks_.empty() || !looks_.back()->packed) return;
    looks_.back() = lightened(looks_.back());
    // The next look would push one out, but only once both are in memory.
    if (looks_.size() >= most_looks(*looks_.back())) drop_densest(looks_);
}

Duration LookHistory::covered() const {
    return looks_.empty() ? Duration{} : looks_.back()->taken_at - looks_.front()->taken_at;
}

}  // namespace ranktop
