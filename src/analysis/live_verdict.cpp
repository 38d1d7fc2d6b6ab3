#include "analysis/live_verdict.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "analysis/timeline/moments.hpp"
#include "model/packed_ranks.hpp"

namespace ranktop {
namespace {

using namespace std::chrono_literals;

constexpr int most_rest_factor = 4;
constexpr Duration longest_window = 3min;
constexpr Duration standstill = 2s;     ///< For a job that moved, this long without a move is a change.
constexpr Duration steady_supply = 2s;  ///< Looks that come closer than this form a window.
constexpr Duration judging_interval = 900ms;
constexpr std::size_t fewest_looks = 4;

/// An agent's work grows with the ranks on its host.
long ranks_on_fullest_host(const Snapshot& look) {
    std::unordered_map<std::string_view, long> ranks_by_host;
    long fullest = 0;
    for (const auto& rank : look.ranks) fullest = std::max(fullest, ++ranks_by_host[rank.host]);
    return fullest;
}

/// More looks tell more, above all of stragglers. So a window has as many as its hosts and the viewer can
/// afford, at uneven steps that cannot keep time with the job's loop.
Duration step_after(const Snapshot& look, std::size_t looks_so_far) {
    constexpr std::array percents{60, 135, 85, 145, 100, 55, 120};
    const auto affordable =
        std::max<Duration>(ranks_on_fullest_host(look) * 15ms, std::ssize(look.ranks) * 200us);
    return std::clamp<Duration>(affordable, 100ms, 1s) * percents.at(looks_so_far % percents.size()) / 100;
}

}  // namespace

LiveVerdict::LiveVerdict(Judge judge, Duration least_rest)
    : judge_(std::move(judge)),
      least_rest_(least_rest),
      window_(usual_window - slack, fewest_looks),
      hang_(longest_window) {}

void LiveVerdict::observe(const SnapshotPtr& look, Deadline began, Duration took) {
    watch_places(*look, began);
    if (!look->extras.evidence) return;
    // The first one may have waited for symbols to be loaded, and would use up the window.
    if (!std::exchange(has_had_evidence_, true) && took > usual_window / 3) return;
    const bool is_due = began + slack >= due_;
    const bool is_hung = verdict_ && verdict_->kind == Verdict::Kind::hung;
    if (observing_) {
        fill_window(look, began, took);
    } else if (is_hung && !in_doubt_) {
        if (is_due) lengthen_hang(look, began, took);
    } else if (verdict_ && !window_.looks().empty() && began - looked_at_ < steady_supply) {
        window_.add(look);
        looked_at_ = began;
        if (is_due || began - settled_at_ >= judging_interval) judge_window(began);
    } else if (is_due) {
        begin_window(look, began, took);
    }
    window_.lighten();
    hang_.lighten();
}

bool LiveVerdict::ends_window(Deadline began) const {
    return observing_ && began + slack >= window_end_ && window_.looks().size() + 1 >= fewest_looks;
}

void LiveVerdict::watch_places(const Snapshot& look, Deadline time) {
    RankSet moved;
    for (const auto& rank : places_.advance(look)) {
        if (rank.moved) moved.insert(rank.rank);
    }
    if (!moved.empty()) moved_at_ = time;
    if (observing_ || !verdict_) {
        movers_.insert(moved);
        return;
    }
    const auto kind = verdict_->kind;
    // In a job that advances, it is chance which ranks are caught moving.
    const bool advances = kind == Verdict::Kind::healthy || kind == Verdict::Kind::slow;
    auto all_movers = movers_;
    all_movers.insert(moved);
    const bool has_woken = all_movers != movers_ && (!advances || movers_.empty());
    const bool has_stopped =
        kind != Verdict::Kind::hung && !movers_.empty() && time - moved_at_ >= standstill;
    if (!has_woken && !has_stopped) return;
    due_ = std::min(due_, settled_at_ + std::max(wariness_, least_rest_));
    in_doubt_ = true;
    movers_ = moved;
}

void LiveVerdict::begin_window(const SnapshotPtr& look, Deadline began, Duration took) {
    window_.clear();
    observing_ = true;
    movers_ = {};
    window_end_ = began + usual_window;
    fill_window(look, began, took);
}

void LiveVerdict::fill_window(const SnapshotPtr& look, Deadline began, Duration took) {
    window_.add(look);
    looked_at_ = began;
    const auto count = window_.looks().size();
    // Agents share their CPUs with the job, so they rest for at least as long as they worked.
    due_ = began + std::max(step_after(*look, count), took * 2);
    if (began + slack < window_end_) {
        due_ = std::min(due_, window_end_);
    } else if (count >= fewest_looks) {
        judge_window(began);
    }
}

void LiveVerdict::judge_window(Deadline time) {
    settle(judge_(window_.looks()), *window_.looks().back(), time);
    hang_.clear();
    const auto looks = window_.looks();
    const bool is_too_heavy = !looks.back()->packed && looks.back()->ranks.size() >= many_ranks;
    const bool is_hung = verdict_->kind == Verdict::Kind::hung;
    if (is_hung) {
        for (const auto& look : looks.first(looks.size() - (is_too_heavy ? 1 : 0))) hang_.add(look);
    }
    if (is_hung || is_too_heavy) window_.clear();
}

// One look is enough to see that nothing has advanced, and the longer window makes the verdict surer.
void LiveVerdict::lengthen_hang(const SnapshotPtr& look, Deadline began, Duration took) {
    hang_.add(look);
    auto verdict = judge_(hang_.looks());
    if (verdict.kind == Verdict::Kind::hung) {
        settle(std::move(verdict), *look, began);
    } else {
        in_doubt_ = true;
        begin_window(look, began, took);
    }
}

void LiveVerdict::settle(Verdict verdict, const Snapshot& last, Deadline time) {
    const bool same = verdict_ && verdict_->kind == verdict.kind && verdict_->culprits == verdict.culprits;
    const auto first_rest = std::max<Duration>(8s, ranks_on_fullest_host(last) * 500ms);
    rest_ = same ? std::min(rest_ * 2, first_rest * most_rest_factor) : first_rest;
    // A job that works may stop and start all the time, and must not be observed without a break.
    wariness_ = same && in_doubt_ ? std::min(std::max(wariness_ * 2, first_rest / 2), rest_) : wariness_ / 2;
    due_ = time + std::max(rest_, least_rest_);
    settled_at_ = time;
    verdict_ = std::make_shared<const Verdict>(std::move(verdict));
    seen_until_ = last.taken_at;
    observing_ = false;
    in_doubt_ = false;
}

}  // namespace ranktop
