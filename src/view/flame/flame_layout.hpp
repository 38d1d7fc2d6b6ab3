#pragma once

#include <span>
#include <vector>

#include "analysis/profile/call_tree.hpp"

namespace ranktop {

/// Where a node is drawn, in parts of the whole width.
struct FlameBox {
    std::uint32_t node = 0;
    int depth = 0;
    double x = 0;
    double width = 0;
};

struct FlameLayout {
    std::vector<FlameBox> boxes;  ///< Callers before their callees, and those by name.
    int rows = 0;
    bool whole = true;  ///< False if frames were too many or too deep to draw.
};

/// In a `differential` graph the chosen ranks weigh as much as all the rest, however few they are.
FlameLayout lay_out_flames(std::span<const CallNode> nodes, const Sites& sites, bool differential);

}  // namespace ranktop
