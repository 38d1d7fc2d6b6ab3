#include "analysis/stall_watch.hpp"

#include <algorithm>
#include <utility>

#include "model/packed_ranks.hpp"

namespace ranktop {

using namespace std::chrono_literals;

namespace {

/// Whether some looks lack the stack of a rank that others have.
bool has_passing_hole(Looks looks) {
    const auto& ranks = looks.back()->ranks;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        const auto has_stack = [i](const auto& look) {
            if (i >= count_ranks(*look)) return false;
            if (!look->ranks.empty()) return !look->ranks[i].process->threads.empty();
            Rank rank;
            look->packed->unpack(i, rank);
            return !rank.process->threads.empty();
        };
        if (std::ranges::any_of(looks, has_stack) && !std::ranges::all_of(looks, has_stack)) return true;
    }
    return false;
}

}  // namespace

StallWatch::StallWatch(Duration after, Duration interval)
    : after_(after),
      recent_(std::min(after, std::max<Duration>(3s, 3 * interval))),
      whole_(after),
      lead_up_(5min) {}

std::optional<Verdict> StallWatch::add(const std::shared_ptr<const Snapshot>& snapshot) {
    recent_.add(snapshot);
    whole_.add(snapshot);
    recent_verdict_ = judge(recent_.looks());
    if (!shows_stall(recent_verdict_)) {
        stalled_since_.reset();
        lead_up_.add(snapshot);
        lead_up_.lighten();
    } else if (!stalled_since_) {
        stalled_since_ = snapshot->taken_at - from_seconds(recent_verdict_.observed_seconds);
    }
    // A rank that sleeps for long between its tries looks busy in a few looks, and stalled only in all of
    // them.
    if (whole_.covered() < after_) return std::nullopt;

    auto verdict = judge(whole_.looks());
    const bool is_stalled = shows_stall(verdict) && verdict.observed_seconds >= to_seconds(after_) - 0.002;
    // A rank that is lost just now, or is only just back, counts as unread however well it worked.
    if (is_stalled && !has_told_ && seconds_without_progress() <= to_seconds(after_ + recent_.covered()) &&
        has_passing_hole(whole_.looks()))
        return std::nullopt;
    if (!is_stalled) has_told_ &= stalled_since_.has_value();
    if (!is_stalled || std::exchange(has_told_, true)) return std::nullopt;
    return verdict;
}

double StallWatch::seconds_without_progress() const {
    return stalled_since_ ? to_seconds(recent_.looks().back()->taken_at - *stalled_since_) : 0;
}

std::vector<std::shared_ptr<const Snapshot>> StallWatch::looks() const {
    std::vector<std::shared_ptr<const Snapshot>> looks;
    std::ranges::set_union(lead_up_.looks(), whole_.looks(), std::back_inserter(looks), {},
                           &Snapshot::taken_at, &Snapshot::taken_at);
    return looks;
}

}  // namespace ranktop
