#pragma once

#include "model/snapshot.hpp"

namespace ranktop {

/// A snapshot without the native frames, variables and tasks that were read for another purpose than being
/// shown, as for a verdict. What was asked for and not read stays absent.
Snapshot as_asked(const Snapshot& snapshot, const Extras& asked);

}  // namespace ranktop
