#pragma once

#include "model/snapshot.hpp"

namespace ranktop {

/// Whether nothing is left to follow. A launcher may yet start ranks again, but processes chosen by pid that
/// have exited stay so, however long their parent leaves them as zombies.
bool is_over(const Snapshot& snapshot);

}  // namespace ranktop
