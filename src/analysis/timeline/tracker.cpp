#include "analysis/timeline/tracker.hpp"

#include <algorithm>

#include "analysis/judge.hpp"
#include "analysis/timeline/moments.hpp"
#include "model/packed_ranks.hpp"

namespace ranktop {

using namespace std::chrono_literals;

Moment MomentTracker::advance(const std::shared_ptr<const Snapshot>& snapshot) {
    const auto places = places_.advance(*snapshot);
    Moment moment{.time = std::chrono::floor<std::chrono::milliseconds>(snapshot->taken_at),
                  .ranks = static_cast<int>(places.size()),
                  .apart = count_apart(places),
                  .changed = std::ranges::any_of(places, &Places::OfRank::moved)};
    if (!moments_.empty() && moment.time < moments_.back().time) {  // The clock was set back.
        looks_.clear();
        moments_.clear();
        judged_at_ = {};
    }
    looks_.push_back(snapshot);
    moments_.push_back(moment);
    const auto stale = static_cast<std::ptrdiff_t>(window_begin(moments_, moments_.size() - 1));
    looks_.erase(looks_.begin(), looks_.begin() + stale);
    moments_.erase(moments_.begin(), moments_.begin() + stale);

    // Less than a window would call every job hung at its start.
    const bool has_window = moment.time - moments_.front().time >= usual_window * 9 / 10;
    if (has_window && moment.time - judged_at_ >= 900ms) {
        verdict_ = judge(looks_).kind;
        judged_at_ = moment.time;
    }
    looks_.back() = lightened(snapshot);
    moment.verdict = verdict_;
    return moment;
}

}  // namespace ranktop
