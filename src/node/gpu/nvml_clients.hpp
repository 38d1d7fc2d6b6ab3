#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "node/gpu/nvml.hpp"
#include "node/gpu/reading.hpp"

namespace ranktop::gpu {

/// The compute, graphics and MPS processes of a device or a MIG instance, each once, with their memory.
std::expected<std::vector<Client>, Nvml::Status> list_clients(const Nvml& nvml, Nvml::Device device);

/// By pid, the share of time since `since` in which a process's kernels ran. Idle processes are left out.
/// Nothing if the device cannot tell.
std::optional<std::map<int, double>> read_client_use(const Nvml& nvml, Nvml::Device device,
                                                     WallClock::time_point since);

}  // namespace ranktop::gpu
