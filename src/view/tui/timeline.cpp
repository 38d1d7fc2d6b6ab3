#include "view/tui/timeline.hpp"

#include <algorithm>
#include <ranges>

namespace ranktop::tui {
namespace {

using namespace std::chrono_literals;

constexpr int zoom_factor = 4;
constexpr int label_width = 9;
constexpr int least_width_for_labels = 40;
constexpr Duration least_cell_time = 1ms;  ///< Recordings keep no finer times.

Duration median_interval(std::span<const Duration> offsets) {
    std::vector<Duration> intervals;
    for (std::size_t index = 1; index < offsets.size(); ++index)
        intervals.push_back(offsets[index] - offsets[index - 1]);
    if (intervals.empty()) return {};
    const auto middle = intervals.begin() + ((std::ssize(intervals) - 1) / 2);
    std::ranges::nth_element(intervals, middle);
    return *middle;
}

}  // namespace

Timeline::Timeline(const Recording& recording, std::size_t position) {
    take(recording);
    go_to(position);
}

void Timeline::update(const Recording& recording) {
    const bool follows = at_end();
    const auto time = moments_[position_].time;
    take(recording);
    if (follows) {
        position_ = moments_.size() - 1;
    } else if (position_ >= moments_.size() || moments_[position_].time != time) {
        position_ = moment_at(moments_, time);
    }
    reveal();
}

void Timeline::take(const Recording& recording) {
    moments_.assign(recording.moments.begin(), recording.moments.end());
    ended_ = recording.ended;
    hangs_ = hangs_of(moments_);
    for (const auto& hang : hangs_) {
        for (auto index = hang.begin; index < hang.judged; ++index)
            moments_[index].verdict = Verdict::Kind::hung;
    }
    offsets_.assign(moments_.size(), {});
    for (std::size_t index = 1; index < moments_.size(); ++index) {
        offsets_[index] =
            offsets_[index - 1] + std::max<Duration>(moments_[index].time - moments_[index - 1].time, {});
    }
    holds_for_ = recording.only_changes ? Duration::max() : (median_interval(offsets_) * 5) + 2s;
    greatest_divergence_ = std::ranges::max(moments_, {}, &Moment::divergence).divergence();
}

void Timeline::resize(int width) {
    width_ = width;
    left_ = width >= least_width_for_labels ? label_width : 1;
    cells_ = std::max(1, width - left_ - 1);
    reveal();
}

void Timeline::go_to(std::size_t position) {
    position_ = std::min(position, moments_.size() - 1);
    const auto cell = cell_of(position_);
    if (cell < first_cell_ - 1 || cell > first_cell_ + cells_) centre();
    reveal();
}

void Timeline::step(bool backwards) {
    const auto here = taken_in(cell_of(position_));
    // Samples with one time cannot be parted by zooming.
    const bool by_sample = offsets_[here.begin] == offsets_[here.end - 1];
    if (!backwards) {
        go_to(by_sample ? position_ + 1 : here.end);
    } else if (by_sample && position_ > here.begin) {
        go_to(position_ - 1);
    } else {
        go_to(here.begin == 0 ? 0 : taken_in(cell_of(here.begin - 1)).begin);
    }
}

void Timeline::click(int x) {
    if (x < left_ || x >= left_ + cells_) return;
    const auto samples = taken_in(first_cell_ + x - left_);
    go_to(samples.begin < samples.end ? samples.begin : samples.begin - 1);
}

bool Timeline::zoom_in() {
    const auto is_crowded = [this](std::int64_t cell) {
        const auto [begin, end] = taken_in(cell);
        return begin < end && offsets_[begin] != offsets_[end - 1];
    };
    if (std::ranges::none_of(std::views::iota(first_cell_, first_cell_ + cells_), is_crowded)) return false;
    zoomed_cell_time_ = std::max(cell_time() / zoom_factor, least_cell_time);
    centre();
    reveal();
    return true;
}

bool Timeline::zoom_out() {
    if (!zoomed_cell_time_) return false;
    *zoomed_cell_time_ *= zoom_factor;
    // Division has rounded, so the last step out may fall just short.
    if (*zoomed_cell_time_ * 11 / 10 >= whole_cell_time()) zoomed_cell_time_.reset();
    centre();
    reveal();
    return true;
}

bool Timeline::go_to_change(bool backwards) {
    const auto found = backwards ? previous_change(moments_, position_) : next_change(moments_, position_);
    if (found) go_to(*found);
    return found.has_value();
}

bool Timeline::go_to_hang() {
    if (hangs_.empty()) return false;
    const auto later = std::ranges::lower_bound(hangs_, position_, {}, &Hang::begin);
    go_to((later == hangs_.begin() ? hangs_.back() : *std::prev(later)).begin);
    return true;
}

std::optional<Hang> Timeline::hang() const {
    const auto found = std::ranges::lower_bound(hangs_, position_, {}, &Hang::last);
    return found != hangs_.end() && found->begin <= position_ ? std::optional(*found) : std::nullopt;
}

void Timeline::centre() {
    first_cell_ = cell_of(position_) - (cells_ / 2);
}

void Timeline::reveal() {
    if (zoomed_cell_time_ && *zoomed_cell_time_ >= whole_cell_time()) zoomed_cell_time_.reset();
    const auto cell = cell_of(position_);
    const auto last_start = std::max<std::int64_t>(cell_of(moments_.size() - 1) - cells_ + 1, 0);
    const int margin = cells_ / 8;
    first_cell_ = std::clamp(first_cell_, cell + margin - cells_ + 1, cell - margin);
    first_cell_ = std::clamp<std::int64_t>(first_cell_, 0, last_start);
}

Duration Timeline::whole_cell_time() const {
    return std::max((offsets_.back() / cells_) + Duration(1), least_cell_time);
}

Timeline::Samples Timeline::taken_in(std::int64_t cell) const {
    const auto first_from = [this](Duration offset) {
        return static_cast<std::size_t>(std::ranges::lower_bound(offsets_, offset) - offsets_.begin());
    };
    return {first_from(cell_time() * cell), first_from(cell_time() * (cell + 1))};
}

Timeline::Samples Timeline::shown_in(std::int64_t cell) const {
    auto samples = taken_in(cell);
    if (samples.begin == samples.end && samples.end < offsets_.size() &&
        offsets_[samples.end] - offsets_[samples.end - 1] <= holds_for_)
        --samples.begin;
    return samples;
}

WallClock::time_point Timeline::time_of(std::int64_t cell) const {
    const auto offset = std::min(cell_time() * cell, offsets_.back());
    const auto before = std::ranges::upper_bound(offsets_, offset) - offsets_.begin() - 1;
    return moments_[before].time + (offset - offsets_[before]);
}

}  // namespace ranktop::tui
