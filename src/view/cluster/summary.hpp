#pragma once

#include <vector>

#include "analysis/cluster/fit.hpp"
#include "model/cluster_feed.hpp"
#include "view/cluster/scene.hpp"
#include "view/text/line.hpp"

// The parts that the text and the screen share. Lines may be wider than the terminal.
namespace ranktop::cluster {

/// `lab · 3 nodes · 5 of 16 GPUs free · 4 running · 2 pending`.
Line headline(const Scene& scene, const Glyphs& glyphs);

/// `12s old`, or `stale: 5m 10s old`.
Line age_line(const FeedState& state, Time now);

/// The time against which starts and countdowns are told: for saved files, their own.
Time present_of(const FeedState& state, Time now);

/// Maintenance, and states of the whole cluster that a reader should not miss.
std::vector<Line> banners(const Scene& scene, Time now);

std::vector<Line> type_table(const Scene& scene);

/// `GPUs by user: you 8, ann 16, bob 4`, for the viewer, the groups and so many others.
Line users_line(const Scene& scene, std::size_t most);
std::vector<Line> user_table(const Scene& scene);

std::vector<Line> limit_lines(const Scene& scene, const Glyphs& glyphs);

/// The nodes that take no jobs, a line for each reason.
std::vector<Line> closed_lines(const Scene& scene, std::size_t most);

std::vector<Line> reservation_lines(const Scene& scene, Time now);

std::vector<Line> fit_lines(const Request& request, const Fit& fit, const Scene& scene, Time now,
                            std::size_t most);

}  // namespace ranktop::cluster
