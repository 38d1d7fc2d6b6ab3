#pragma once

#include <vector>

#include "model/gpu.hpp"
#include "node/gpu/nvml.hpp"

namespace ranktop::gpu {

/// What is wrong with a physical device now. Xids are events, and are not among these.
std::vector<GpuFault> read_faults(const Nvml& nvml, Nvml::Handle handle);

}  // namespace ranktop::gpu
