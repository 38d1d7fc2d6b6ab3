#pragma once

#include <span>
#include <vector>

#include "view/cluster/marks.hpp"
#include "view/cluster/scene.hpp"
#include "view/text/line.hpp"

namespace ranktop::cluster {

/// A line of the map, and what its parts stand for.
struct MapLine {
    struct Target {
        int start = 0;
        int end = 0;
        const NodeUse* node = nullptr;
        const Job* job = nullptr;
    };

    Line line;
    std::vector<Target> targets;  ///< The first that holds a position counts.
};

struct MapOptions {
    Mode mode = Mode::gpu;
    bool dense = false;
    int width = unlimited;
    Time now = 0;
    std::span<const Job* const> selected;  ///< Their cells stand out.
};

/// The nodes by their types of GPU, and then the legend.
std::vector<MapLine> node_map(const Scene& scene, const MapOptions& options, const Marks& marks);

/// `drained: fan broken`, or what else there is to know of a node that takes jobs. May be empty.
Line node_remark(const NodeUse& use, Time now);

}  // namespace ranktop::cluster
