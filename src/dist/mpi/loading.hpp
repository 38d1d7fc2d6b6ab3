#pragma once

#include <memory>

#include "dist/mpi/library.hpp"
#include "dist/position.hpp"

namespace ranktop::dist {

/// Whether MPI can join the ranks of this job: not under torchrun, nor under an srun without PMI.
bool expects_mpi(const Environment& environment, const Position& position);

bool is_mpi_loaded();

/// The MPI library that this process has loaded already; else the one that RANKTOP_MPI_LIBRARY names; else
/// one that suits the launcher. It is not initialised.
Result<std::unique_ptr<Mpi>> load_mpi(const Environment& environment, const Position& position);

/// Fails if the launcher cannot start MPI. Open MPI would end the process instead of saying so.
Result<> check_launcher_starts_mpi(const Environment& environment, const Position& position);

/// Initialises MPI unless the program has, and fails if it sees another job than the launcher started. With
/// another launcher's library each rank would be alone, and every sum wrong.
Result<Mpi::World> join_world(Mpi& mpi, const Position& position);

/// Finalises MPI. All ranks must call it.
void leave_world(Mpi& mpi);

/// Gives a failure for an error code of MPI's.
Result<> check_mpi(const Mpi& mpi, int code, const char* call);

}  // namespace ranktop::dist
