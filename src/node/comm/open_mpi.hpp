#pragma once

#include <memory>

#include "node/comm/open_mpi_layout.hpp"
#include "node/comm/source.hpp"

namespace ranktop::comm {

/// Reads Open MPI's pending and unmatched messages, and its count of traffic. `fallback` serves a job
/// whose messages cannot be read.
std::unique_ptr<Source> open_mpi_source(const open_mpi::Exports& exports, std::unique_ptr<Source> fallback);

}  // namespace ranktop::comm
