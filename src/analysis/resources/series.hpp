#pragma once

#include <optional>
#include <span>
#include <vector>

namespace ranktop {

/// The mean and the extremes of some values.
class Gauge {
public:
    /// `weight` is the time that the value stands for, and must be above zero.
    void add(std::optional<double> value, double weight = 1);
    void add(const Gauge& other);

    [[nodiscard]] std::optional<double> mean() const { return if_any(sum_ / weight_); }
    [[nodiscard]] std::optional<double> lowest() const { return if_any(lowest_); }
    [[nodiscard]] std::optional<double> peak() const { return if_any(peak_); }
    /// Of each value times its weight.
    [[nodiscard]] std::optional<double> sum() const { return if_any(sum_); }

private:
    [[nodiscard]] std::optional<double> if_any(double value) const {
        return weight_ > 0 ? std::optional(value) : std::nullopt;
    }

    double sum_ = 0, weight_ = 0, lowest_ = 0, peak_ = 0;
};

/// A value over time, in bounded space: past `max_points`, neighbours are merged and keep their extremes.
class Series {
public:
    static constexpr std::size_t max_points = 512;

    struct Point {
        double seconds = 0;  ///< Of the last value in it.
        Gauge values;        ///< Empty for a gap.
    };

    void add(double seconds, std::optional<double> value);

    [[nodiscard]] std::span<const Point> points() const { return points_; }
    [[nodiscard]] std::optional<double> peak() const;

private:
    std::vector<Point> points_;
    std::size_t values_per_point_ = 1;
    std::size_t room_in_last_ = 0;
};

}  // namespace ranktop
