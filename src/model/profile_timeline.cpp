#include "model/profile_timeline.hpp"

#include <algorithm>
#include <utility>

namespace ranktop {
namespace {

constexpr std::int64_t max_time = std::int64_t{1} << 52;
// However many tracks there are, each keeps some detail.
constexpr std::size_t least_spans_per_track = 64;

}  // namespace

void Timeline::add(Key key, const std::string& name, Span span) {
    auto track = tracks_.find(key);
    if (track == tracks_.end()) {
        if (key.tid != 0 && ++tracks_by_rank_[key.rank] >= max_tracks_per_rank) {
            lacks_tracks_ = true;
            return;
        }
        track = tracks_.try_emplace(key).first;
    }
    track->second.name = name;
    append(track->second, span);
    const auto capacity = std::max(capacity_, tracks_.size() * least_spans_per_track);
    if (size_ <= capacity) return;
    while (size_ > capacity * 3 / 4) coarsen();
}

// Rounding both ends up keeps whatever stack was there at each multiple of the grain, which favours none.
void Timeline::append(Track& track, Span span) {
    const auto on_grid = [this](std::int64_t time) {
        return (std::clamp<std::int64_t>(time, 0, max_time) + grain_ - 1) / grain_ * grain_;
    };
    Span* last = track.spans.empty() ? nullptr : &track.spans.back();
    span.start = std::max(on_grid(span.start), last == nullptr ? 0 : last->end);
    span.end = on_grid(span.end);
    if (span.end <= span.start) return;
    if (last != nullptr && last->end == span.start && last->stack == span.stack) {
        last->end = span.end;
    } else {
        track.spans.push_back(span);
        ++size_;
    }
}

void Timeline::coarsen() {
    grain_ *= 2;
    size_ = 0;
    for (auto& [key, track] : tracks_) {
        for (const auto& span : std::exchange(track.spans, {})) append(track, span);
    }
}

}  // namespace ranktop
