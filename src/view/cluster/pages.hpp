#pragma once

#include <vector>

#include "model/cluster_feed.hpp"
#include "view/cluster/scene.hpp"
#include "view/text/line.hpp"

// What the screen shows in place of its panes, on request.
namespace ranktop::cluster {

std::vector<Line> help_page();
std::vector<Line> debug_page(const FeedState& state, Time now);
std::vector<Line> job_page(const Job& job, const Scene& scene, Time now);
std::vector<Line> node_page(const NodeUse& use, const Scene& scene, Time now);
std::vector<Line> totals_page(const Scene& scene, Time now, const Glyphs& glyphs);

/// The selected job in one line. `opens` is whether Enter shows its ranks.
Line job_line(const Job& job, bool opens, Time now, const Glyphs& glyphs);

}  // namespace ranktop::cluster
