#pragma once

#include "cli/flags/options.hpp"
#include "slurm/feed.hpp"
#include "view/cluster/scene.hpp"

namespace ranktop::cli {

struct ClusterSettings {
    cluster::Settings view;
    slurm::Feed::Options feed;  ///< Without its log and version.
};

/// The site's config file, then the user's, then the flags. `--config` stands in for both files.
Result<ClusterSettings> read_cluster_settings(const Options& options);

}  // namespace ranktop::cli
