#pragma once

#include <string>

#include "base/event_loop.hpp"

namespace ranktop::slurm {

/// Whether the job has a step of ranktop's that is older than the controller. Slurm 22.05 forgets at a
/// restart that a step overlaps the others, and then keeps the job's next step waiting for its CPUs.
bool has_step_from_before_restart(EventLoop& loop, const std::string& job, Deadline deadline);

}  // namespace ranktop::slurm
