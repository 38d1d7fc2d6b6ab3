#pragma once

#include "node/probe/viewpoint.hpp"

// Each probe adds its keys to a record, and may have added some before it fails. Any may block for ever.
namespace ranktop::probe {

enum class Presence { absent, present };

/// A failure with the code ETIMEDOUT counts as timed out.
using Outcome = Result<Presence>;

/// The operating system, processors, memory, container, shared memory and clock.
Outcome probe_system(const Viewpoint& viewpoint, Fact& facts);

/// A process's limits, cgroup, usable CPUs and variables.
Outcome probe_process(const Viewpoint& viewpoint, Fact& facts);

Outcome probe_network(const Viewpoint& viewpoint, Fact& facts);
Outcome probe_rdma(const Viewpoint& viewpoint, Fact& facts);

/// What the kernel says of GPUs of all vendors, which holds even if NVML is broken.
Outcome probe_gpu_files(const Viewpoint& viewpoint, Fact& facts);

/// Its devices are under this key of `gpu`, and take the place of the NVIDIA ones in `details`.
inline constexpr std::string_view nvml_details = "nvml_details";
Outcome probe_nvml(Fact& facts);

Outcome probe_fabric_manager(const Viewpoint& own, Deadline deadline, Fact& facts);

/// The NCCL and the MPI library that a rank has loaded, or that the loader would find. Also nccl.conf.
Outcome probe_nccl(const Viewpoint& viewpoint, Fact& facts);
Outcome probe_mpi(const Viewpoint& viewpoint, Fact& facts);

/// By the text in the library, or else by its name. Empty if neither tells.
std::string nccl_version_of(const FileTree& files, const std::string& path);

/// Adds the version of the NCCL that a rank has loaded.
void add_loaded_nccl(const Viewpoint& viewpoint, Fact& facts);

/// The interpreter, its packages and torch's build. `chosen` may be empty, a program, or an environment's
/// folder.
Outcome probe_python(const Viewpoint& viewpoint, const std::string& chosen, Deadline deadline, Fact& facts);
Outcome probe_by_importing_torch(const Viewpoint& viewpoint, const std::string& chosen, Deadline deadline,
                                 Fact& facts);

}  // namespace ranktop::probe
