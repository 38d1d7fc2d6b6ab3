#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/gpu.hpp"
#include "model/rank_set.hpp"
#include "model/snapshot.hpp"

namespace ranktop {

/// A GPU, and the job's part in its use.
struct GpuUse {
    std::string host;
    Gpu device;  ///< Its own figures include other jobs' work.
    RankSet ranks;
    std::optional<double> percent;
    std::optional<double> memory_bytes;
};

/// All GPUs that the job's hosts show, by host.
std::vector<GpuUse> gpu_use_of(const Snapshot& snapshot);

/// Broken drivers, and processes on GPUs that could not be matched, with hosts that fare alike named
/// together.
std::vector<Error> gpu_problems_of(const Snapshot& snapshot);

}  // namespace ranktop
