#pragma once

#include <memory>

#include "node/comm/library.hpp"
#include "node/comm/source.hpp"

namespace ranktop::comm {

// Each of PyTorch's libraries has a flight recorder of its own. The process must outlive these.

/// For libtorch_cpu, opened with `gloo::type_names`.
std::unique_ptr<Source> gloo_source(const procfs::ProcessDir& process, const Library& library);

/// For libtorch_cuda and libtorch_hip.
std::unique_ptr<Source> nccl_source(const procfs::ProcessDir& process, const Library& library);

}  // namespace ranktop::comm
