#include "analysis/timeline/summary.hpp"

#include <algorithm>

namespace ranktop {

void Summarizer::add(std::size_t index, const Snapshot& snapshot, const Moment& moment) {
    const auto places = places_.advance(snapshot);
    if (!places.empty() && places.back().rank >= std::ssize(changes_))
        changes_.resize(places.back().rank + 1);
    std::uint64_t state = 0;
    for (const auto& [rank, place, moved] : places) {
        state = extend_hash(extend_hash(state, rank), place);
        changes_[rank] = changes_[rank].value_or(0) + (moved ? 1 : 0);
    }
    ++states_.try_emplace(state, Tally{.first = moments_.size()}).first->second.count;
    moments_.push_back({.time = snapshot.taken_at,
                        .ranks = static_cast<int>(places.size()),
                        .apart = count_apart(places),
                        .changed = std::ranges::any_of(places, &Places::OfRank::moved),
                        .verdict = moment.verdict});
    seen_.push_back({index, count_gone(snapshot)});
    // As its ranks go, a job is described by those that are left.
    if (job_ != snapshot.job && (seen_.size() == 1 || seen_.back().gone == 0)) job_ = snapshot.job;
}

template <typename Weight>
std::vector<JobState> Summarizer::top_states(std::size_t top, Weight weight, const Fetch& fetch) const {
    std::vector<Tally> tallies;
    tallies.reserve(states_.size());
    for (const auto& [state, tally] : states_) tallies.push_back(tally);
    const auto end = tallies.begin() + static_cast<std::ptrdiff_t>(std::min(top, tallies.size()));
    std::partial_sort(tallies.begin(), end, tallies.end(), [&](const Tally& left, const Tally& right) {
        return std::tuple(weight(left), left.count, right.first) >
               std::tuple(weight(right), right.count, left.first);
    });
    std::vector<JobState> states;
    for (const auto& [count, first] : std::span(tallies.begin(), end)) {
        const auto index = seen_[first].index;
        if (const auto snapshot = fetch(index))
            states.push_back({count, index, moments_[first], group_places(*snapshot)});
    }
    return states;
}

void Summarizer::find_hangs(Summary& summary) const {
    auto hangs = hangs_of(moments_);
    // Ranks do not all exit at once, and those that are left seem for a moment to wait for the others.
    const auto is_exit = [&](const Hang& hang) {
        return summary.ended && summary.end - moments_[hang.judged].time < usual_window &&
               seen_[hang.judged].gone > seen_[window_begin(moments_, hang.judged)].gone;
    };
    std::erase_if(hangs, is_exit);
    for (const auto& [begin, judged, last] : hangs)
        summary.hangs.push_back(
            {moments_[begin].time, moments_[judged].time, moments_[last].time, seen_[judged].index});
    if (hangs.empty()) return;

    // What moves as a hung job is killed is no progress.
    summary.stopped = true;
    for (auto after = hangs.back().last + 1; after < moments_.size(); ++after) {
        const bool is_dying = seen_[after].gone > seen_[hangs.back().judged].gone;
        const auto verdict = moments_[after].verdict;
        if (!is_dying && verdict != Verdict::Kind::unknown && verdict != Verdict::Kind::hung)
            summary.stopped = false;
    }
}

Summary Summarizer::finish(std::size_t top, bool ended, const Fetch& fetch) const {
    Summary summary{.job = job_,
                    .start = moments_.front().time,
                    .end = moments_.back().time,
                    .samples = moments_.size(),
                    .ended = ended,
                    .commonest = top_states(
                        top, [](const Tally& tally) { return tally.count; }, fetch),
                    .most_divergent = top_states(
                        top, [&](const Tally& tally) { return moments_[tally.first].divergence(); }, fetch)};
    for (int rank = 0; rank < std::ssize(changes_); ++rank) {
        if (changes_[rank]) summary.changes[rank] = *changes_[rank];
    }
    const auto moved = std::find_if(moments_.rbegin(), moments_.rend(), std::mem_fn(&Moment::changed));
    if (moved != moments_.rend()) summary.last_change = moved->time;
    summary.judged = std::ranges::any_of(
        moments_, [](const Moment& moment) { return moment.verdict != Verdict::Kind::unknown; });
    find_hangs(summary);
    return summary;
}

}  // namespace ranktop
