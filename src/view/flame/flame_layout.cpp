#include "view/flame/flame_layout.hpp"

#include <algorithm>
#include <tuple>

namespace ranktop {
namespace {

// Beyond these a browser is slow to zoom.
constexpr std::size_t max_boxes = 20'000;
constexpr int max_rows = 2'000;

/// The weight that a node must exceed to be drawn.
double threshold_of(std::vector<double> weights) {
    if (weights.size() <= max_boxes) return 0;
    std::ranges::nth_element(weights, weights.begin() + max_boxes, std::greater{});
    return weights[max_boxes];
}

}  // namespace

FlameLayout lay_out_flames(std::span<const CallNode> nodes, const Sites& sites, bool differential) {
    std::vector<double> weights;
    std::vector<double> weights_in_reach;
    std::vector<int> depths;
    for (const auto& node : nodes) {
        weights.push_back(differential ? node.chosen + node.rest : static_cast<double>(node.samples));
        depths.push_back(depths.empty() ? 0 : depths[node.parent] + 1);
        if (depths.back() < max_rows) weights_in_reach.push_back(weights.back());
    }
    FlameLayout layout;
    if (weights.front() <= 0) return layout;
    const double threshold = threshold_of(std::move(weights_in_reach));
    const auto order = [&](std::uint32_t index) {
        const auto& frame = sites[nodes[index].site];
        return std::tie(frame.function, frame.file, frame.line, nodes[index].site);
    };

    std::vector<FlameBox> pending{{.width = 1}};
    while (!pending.empty()) {
        const auto box = layout.boxes.emplace_back(pending.back());
        pending.pop_back();
        layout.rows = std::max(layout.rows, box.depth + 1);
        auto children = nodes[box.node].children;
        std::ranges::sort(children, {}, order);
        const auto first = std::ssize(pending);
        double x = box.x;
        for (const auto child : children) {
            const double width = weights[child] / weights.front();
            if (weights[child] > threshold && box.depth + 1 < max_rows)
                pending.push_back({child, box.depth + 1, x, width});
            else if (width > 0)
                layout.whole = false;
            x += width;
        }
        std::reverse(pending.begin() + first, pending.end());
    }
    return layout;
}

}  // namespace ranktop
