#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "model/usage.hpp"
#include "node/gpu/reading.hpp"

namespace ranktop::gpu {

/// A rank, as a user of NVIDIA's devices.
struct Holder {
    std::set<int> pids;         ///< Of all its processes.
    std::set<int> host_pids;    ///< By which the driver knows them, if the user has said so.
    std::set<int> bystanders;   ///< Those of `pids` that are known not to have the driver open.
    std::set<unsigned> minors;  ///< The N of each /dev/nvidiaN that it has open.
};

struct Shares {
    std::vector<std::vector<GpuShare>> by_holder;
    int unmatched_processes = 0;
};

/// Gives each rank what its own processes use. Where a device cannot name its processes in our terms, a rank
/// that has it open and is found on no other device gets a share without figures.
Shares share_out(const Reading& reading, std::span<const Holder> holders,
                 const std::function<bool(int pid)>& exists);

/// Adds a process's use of a GPU to its rank's.
void add_share(std::vector<GpuShare>& shares, const GpuShare& more);

}  // namespace ranktop::gpu
