#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "node/gpu/drm.hpp"
#include "node/gpu/nvidia_watch.hpp"
#include "node/usage/tree_meter.hpp"

namespace ranktop::usage {

/// Measures a host's GPUs of all makes, and each rank's share of them.
class GpuMeter {
public:
    struct Tree {
        TreeMeter* meter;
        std::set<int> host_pids;
        std::vector<GpuShare>* shares;  ///< Is filled in.
    };

    /// Null on a host with neither a GPU nor a broken driver. NVIDIA's figures may be up to `max_age` old.
    std::shared_ptr<const HostGpus> measure(std::span<const Tree> trees, Duration max_age, Deadline deadline);

private:
    void add_drm(std::span<const Tree> trees, HostGpus& host);

    std::optional<gpu::NvidiaWatch> nvidia_;
    gpu::DrmMeter drm_;
};

}  // namespace ranktop::usage
