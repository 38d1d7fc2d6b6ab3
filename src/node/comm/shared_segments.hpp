#pragma once

#include <memory>

#include "node/comm/source.hpp"
#include "node/procfs/process_dir.hpp"

namespace ranktop::comm {

/// For an MPI whose own counters cannot be read: gives as traffic a hash of the queues that it shares with
/// the host's other ranks. Waiting only reads those. The process must outlive it.
std::unique_ptr<Source> shared_segments_source(const procfs::ProcessDir& process);

}  // namespace ranktop::comm
