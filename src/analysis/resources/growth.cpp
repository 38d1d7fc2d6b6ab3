#include "analysis/resources/growth.hpp"

#include <algorithm>

namespace ranktop {
namespace {

constexpr float widest_lately = 8;
constexpr float widest_ever = 1e9;

// What each quarter of the time must add to the one before.
constexpr double min_rise_bytes = 1e6;
constexpr double min_rise_part = 0.0025;

}  // namespace

void GrowthWatch::add(double seconds, double bytes) {
    if (!origin_) origin_ = seconds;
    const auto since = static_cast<float>(seconds - *origin_);
    lately_.add(since, static_cast<float>(bytes), widest_lately);
    ever_.add(since, static_cast<float>(bytes), widest_ever);
}

std::optional<double> GrowthWatch::rate() const {
    const auto rate = lately_.rate();
    return rate ? rate : ever_.rate();
}

void GrowthWatch::Floors::add(float seconds, float bytes, float max_width) {
    // Samples that are one width apart come a little early as often as late.
    if (count_ > 0 && seconds - stretches_[count_ - 1].start < 0.9 * width_) {
        stretches_[count_ - 1].floor = std::min(stretches_[count_ - 1].floor, bytes);
        return;
    }
    if (count_ == std::ssize(stretches_)) {
        const float doubled = (seconds - stretches_.front().start) / min_stretches;
        if (doubled > 1.1 * max_width) {
            std::shift_left(stretches_.begin(), stretches_.end(), 1);
            --count_;
        } else {
            for (std::size_t i = 0; i < min_stretches; ++i)
                stretches_[i] = {stretches_[2 * i].start,
                                 std::min(stretches_[2 * i].floor, stretches_[2 * i + 1].floor)};
            count_ = min_stretches;
            width_ = doubled;
        }
    }
    stretches_[count_++] = {seconds, bytes};
}

std::optional<double> GrowthWatch::Floors::rate() const {
    if (count_ < min_stretches) return std::nullopt;
    std::array<Stretch, 4> quarters{};
    for (int i = 0; i < 4; ++i) {
        quarters[i] =
            *std::ranges::min_element(stretches_.begin() + count_ * i / 4,
                                      stretches_.begin() + count_ * (i + 1) / 4, {}, &Stretch::floor);
    }
    const double min_rise = std::max(min_rise_bytes, min_rise_part * quarters[3].floor);
    for (int i = 1; i < 4; ++i) {
        if (quarters[i].floor - quarters[i - 1].floor < min_rise) return std::nullopt;
    }
    if (stretches_[count_ - 1].floor <= quarters[3].floor) return std::nullopt;
    // The first quarter may hold the program's start.
    return (quarters[3].floor - quarters[1].floor) / (quarters[3].start - quarters[1].start);
}

}  // namespace ranktop
