#pragma once

#include <string>
#include <vector>

namespace ranktop {

enum class PlotUnit { count, percent, bytes, bytes_per_second };

/// It starts at zero.
struct Axis {
    struct Tick {
        double value;
        std::string label;
    };

    double end = 1;
    std::vector<Tick> ticks;
};

/// Ends at a round value that is at least `peak`.
Axis value_axis(double peak, PlotUnit unit);

/// Ends at `seconds`.
Axis time_axis(double seconds);

}  // namespace ranktop
