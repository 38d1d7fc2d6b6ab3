#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace ranktop::launch {

/// The id of the Slurm, PBS or LSF job that a process is in. Empty outside one.
std::string allocation_of(const Environment& environment);

/// `JOB.STEP` in a Slurm step and `JOB` elsewhere in a Slurm job. Empty outside one.
std::string slurm_job_of(const Environment& environment);

/// `12_3` in a task of a Slurm array. Empty outside one.
std::string array_task_of(const Environment& environment);

/// The variable from which `allocated_hosts` reads. Empty if there is none.
std::string_view allocation_variable(const Environment& environment);

/// The hosts of a PBS or LSF allocation, each once. Empty outside one. Slurm's are asked of Slurm.
Result<std::vector<std::string>> allocated_hosts(const Environment& environment);

/// Reads the hostfile that a variable names. Errors name both; for a file that this host lacks, the code is
/// ENOENT.
Result<std::vector<std::string>> read_hostfile_of(std::string_view variable, const std::string& path);

}  // namespace ranktop::launch
