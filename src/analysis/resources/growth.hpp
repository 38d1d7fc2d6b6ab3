#pragma once

#include <array>
#include <optional>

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
        void add(float seconds, float bytes, float max_width);
        [[nodiscard]] std::optional<double> rate() const;

    private:
        static constexpr int min_stretches = 8;

        struct Stretch {
            float start;
            float floor;
        };

        /// In place and in single precision, as every rank has four of these.
        std::array<Stretch, std::size_t{2} * min_stretches> stretches_{};
        int count_ = 0;
        float width_ = 1;
    };

    std::optional<double> origin_;  ///< Times count from the first, or they would not fit a float.
    Floors lately_, ever_;
};

}  // namespace ranktop
