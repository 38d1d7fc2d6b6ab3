#pragma once

#include <vector>

#include "analysis/cluster/filter.hpp"

namespace ranktop::cluster {

struct LimitUse {
    const Qos* qos = nullptr;
    const Limit* limit = nullptr;
    /// By the jobs that Slurm shows. Nothing for a limit on each job, or where no jobs are listed.
    std::optional<std::uint64_t> used;
};

/// The limits of each QOS that the viewer may use or has jobs under; of all, if accounting names no user.
std::vector<LimitUse> limits_of(const Cluster& cluster, const Viewer& viewer);

}  // namespace ranktop::cluster
