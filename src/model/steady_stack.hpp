#pragma once

#include "model/stack.hpp"

namespace ranktop {

/// A stack without the native frames that change from moment to moment while its thread makes no progress:
/// those below a call of MPI or of a collective, and those of libraries that are computing. A last frame
/// whose place changes likewise is left without it. Python frames always stay. Ranks are grouped by it, and
/// stand still while it stays the same.
Stack steady_stack(const Stack& stack);

Stack python_frames_of(const Stack& stack);

}  // namespace ranktop
