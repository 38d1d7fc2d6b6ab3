#pragma once

#include "dist/mpi/library.hpp"

// Collectives whose right results every rank can work out alone. All ranks call these together, and each
// learns whether its own result was right.
namespace ranktop::dist {

bool broadcasts_are_right(Mpi& mpi);
bool reductions_are_right(Mpi& mpi);
bool gathering_is_right(Mpi& mpi);

}  // namespace ranktop::dist
