#pragma once

#include <string>
#include <vector>

#include "slurm/queries.hpp"

namespace ranktop::fleet {

/// The running Slurm jobs with this id. It is an error if it is unknown, pending, over, or another user's.
Result<std::vector<slurm::Allocation>> running_allocations(EventLoop& loop, const std::string& id,
                                                           Deadline deadline);

/// "Slurm job 12 is pending (Resources)".
std::string describe_waiting(const slurm::Allocation& job);

}  // namespace ranktop::fleet
