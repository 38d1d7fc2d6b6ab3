#include "analysis/resources/series.hpp"

#include <algorithm>

namespace ranktop {

void Gauge::add(std::optional<double> value, double weight) {
    if (!value) return;
    Gauge one;
    one.sum_ = *value * weight;
    one.weight_ = weight;
    one.lowest_ = one.peak_ = *value;
    add(one);
}

void Gauge::add(const Gauge& other) {
    if (other.weight_ <= 0) return;
    lowest_ = std::min(lowest().value_or(other.lowest_), other.lowest_);
    peak_ = std::max(peak().value_or(other.peak_), other.peak_);
    sum_ += other.sum_;
    weight_ += other.weight_;
}

void Series::add(double seconds, std::optional<double> value) {
    if (room_in_last_ == 0 && points_.size() == max_points) {
        for (std::size_t i = 0; i < max_points / 2; ++i) {
            auto merged = points_[2 * i + 1];
            merged.values.add(points_[2 * i].values);
            points_[i] = merged;
        }
        points_.resize(max_points / 2);
        values_per_point_ *= 2;
    }
    if (room_in_last_ == 0) {
        points_.emplace_back();
        room_in_last_ = values_per_point_;
    }
    --room_in_last_;
    points_.back().seconds = seconds;
    points_.back().values.add(value);
}

std::optional<double> Series::peak() const {
    Gauge all;
    for (const auto& point : points_) all.add(point.values);
    return all.peak();
}

}  // namespace ranktop
