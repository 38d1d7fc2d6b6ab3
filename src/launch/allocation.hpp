#pragma once

#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace ranktop::launch {

/// The id of the Slurm, PBS or LSF job that a process is in. Empty outside one.
std::string allocation_of(const Environment& environment);

/// `JOB.STEP` in a Slurm step and `JOB` elsewhere in a Slurm job. Empty outside one.
std::string slurm_job_of(const Environment& environment);

/// The hosts of a PBS or LSF allocation, each once. Empty outside one. Slurm's are asked of Slurm.
Result<std::vector<std::string>> allocated_hosts(const Environment& environment);

}  // namespace ranktop::launch
