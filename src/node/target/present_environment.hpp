#pragma once

#include "base/environment.hpp"
#include "model/process.hpp"

namespace ranktop::target {

/// A process's variables as they are now, from its memory. /proc shows those that it began with, and none
/// once it has set its title. Long values are cut. Empty if it may not be read.
Environment present_environment(ProcessId id);

}  // namespace ranktop::target
