#include "analysis/resources/growth.hpp"

#include <algorithm>
#include <array>

namespace ranktop {
namespace {

constexpr std::size_t min_stretches = 8;
constexpr std::size_t max_stretches = 2 * min_stretches;

// What each quarter of the time must add to the one before.
constexpr double min_rise_bytes = 1e6;
constexpr double min_rise_part = 0.0025;

}  // namespace

void GrowthWatch::add(double seconds, double bytes) {
    lately_.add(seconds, bytes);
    ever_.add(seconds, bytes);
}

std::optional<double> GrowthWatch::rate() const {
    const auto rate = lately_.rate();
    return rate ? rate : ever_.rate();
}

void GrowthWatch::Floors::add(double seconds, double bytes) {
    // Samples that are one width apart come a little early as often as late.
    if (!stretches_.empty() && seconds - stretches_.back().start < 0.9 * width_) {
        stretches_.back().floor = std::min(stretches_.back().floor, bytes);
        return;
    }
    if (stretches_.size() == max_stretches) {
        const double doubled = (seconds - stretches_.front().start) / min_stretches;
        if (doubled > 1.1 * max_width_) {
            stretches_.erase(stretches_.begin());
        } else {
            for (std::size_t i = 0; i < min_stretches; ++i)
                stretches_[i] = {stretches_[2 * i].start,
                                 std::min(stretches_[2 * i].floor, stretches_[2 * i + 1].floor)};
            stretches_.resize(min_stretches);
            width_ = doubled;
        }
    }
    stretches_.push_back({seconds, bytes});
}

std::optional<double> GrowthWatch::Floors::rate() const {
    const auto count = std::ssize(stretches_);
    if (stretches_.size() < min_stretches) return std::nullopt;
    std::array<Stretch, 4> quarters{};
    for (int i = 0; i < 4; ++i) {
        quarters[i] =
            *std::ranges::min_element(stretches_.begin() + count * i / 4,
                                      stretches_.begin() + count * (i + 1) / 4, {}, &Stretch::floor);
    }
    const double min_rise = std::max(min_rise_bytes, min_rise_part * quarters[3].floor);
    for (int i = 1; i < 4; ++i) {
        if (quarters[i].floor - quarters[i - 1].floor < min_rise) return std::nullopt;
    }
    if (stretches_.back().floor <= quarters[3].floor) return std::nullopt;
    // The first quarter may hold the program's start.
    return (quarters[3].floor - quarters[1].floor) / (quarters[3].start - quarters[1].start);
}

}  // namespace ranktop
