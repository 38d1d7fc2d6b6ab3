#pragma once

#include "cli/flags/options.hpp"
#include "slurm/feed.hpp"
#include "view/cluster/scene.hpp"

namespace ranktop::cli {

/// Shows `state` until the user leaves. With a feed, it is that feed's state and changes.
Result<> run_cluster_screen(EventLoop& loop, const Options& options, const cluster::Settings& settings,
                            const cluster::FeedState& state, slurm::Feed* feed);

}  // namespace ranktop::cli
