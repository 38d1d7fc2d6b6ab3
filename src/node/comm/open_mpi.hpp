#pragma once

#include <memory>

#include "node/comm/open_mpi_layout.hpp"
#include "node/comm/source.hpp"

namespace ranktop::comm {

/// Reads Open MPI's pending and unmatched messages, and its count of traffic.
std::unique_ptr<Source> open_mpi_source(const open_mpi::Exports& exports);

}  // namespace ranktop::comm
