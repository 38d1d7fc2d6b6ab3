#pragma once

#include "dist/check/watchdog.hpp"

namespace ranktop::dist {

/// Runs on every rank, and gives the exit code. Where MPI cannot be wound up it ends the process itself.
Result<int> check_job(const Environment& environment, const Place& place, const CheckSettings& settings);

}  // namespace ranktop::dist
