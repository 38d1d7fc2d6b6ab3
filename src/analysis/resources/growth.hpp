#pragma once

#include <optional>
#include <vector>

namespace ranktop {

/// Tells memory that keeps growing from memory that rose once, or that rises and falls, in constant space. It
/// goes by the lowest value in each stretch of time, which buffers that come and go do not raise.
class GrowthWatch {
public:
    void add(double seconds, double bytes);

    /// Bytes a second, if it has grown throughout the last minute or two, or throughout all the time watched,
    /// and still does. It takes eight samples and eight seconds to tell.
    [[nodiscard]] std::optional<double> rate() const;

private:
    class Floors {
    public:
        explicit Floors(double max_width) : max_width_(max_width) {}
        void add(double seconds, double bytes);
        [[nodiscard]] std::optional<double> rate() const;

    private:
        struct Stretch {
            double start;
            double floor;
        };

        std::vector<Stretch> stretches_;
        double width_ = 1;
        double max_width_;
    };

    Floors lately_{8};
    Floors ever_{1e9};
};

}  // namespace ranktop
