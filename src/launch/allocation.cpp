#include "launch/allocation.hpp"

#include "base/fd.hpp"
#include "base/text.hpp"
#include "launch/host_files.hpp"

namespace ranktop::launch {

std::string allocation_of(const Environment& environment) {
    for (const auto* name : {"SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "LSB_JOBID"}) {
        if (environment.has(name)) return environment.text(name);
    }
    return {};
}

std::string slurm_job_of(const Environment& environment) {
    if (!environment.has("SLURM_JOB_ID") && !environment.has("SLURM_JOBID")) return {};
    const auto step = environment.text("SLURM_STEP_ID");
    // The batch, extern and interactive steps have numbers just below 2^32, which an int does not hold.
    return allocation_of(environment) + (parse_number<int>(step) >= 0 ? '.' + step : "");
}

std::string array_task_of(const Environment& environment) {
    const auto array = environment.text("SLURM_ARRAY_JOB_ID");
    const auto task = environment.text("SLURM_ARRAY_TASK_ID");
    return parse_number<unsigned>(array) && parse_number<unsigned>(task) ? array + '_' + task : "";
}

std::string_view allocation_variable(const Environment& environment) {
    // Unlike the files, LSF's lists are there on every host.
    for (const auto* name :
         {"LSB_MCPU_HOSTS", "LSB_HOSTS", "PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "LSB_DJOB_RANKFILE"}) {
        if (environment.has(name)) return name;
    }
    return {};
}

Result<std::vector<std::string>> allocated_hosts(const Environment& environment) {
    const auto name = allocation_variable(environment);
    if (name.empty()) return {};
    const auto value = environment.text(name);
    if (name.ends_with("FILE")) return read_hostfile_of(name, value);

    const auto words = split_words(value);
    const std::size_t stride = name == "LSB_MCPU_HOSTS" ? 2 : 1;  // Pairs of a host and its number of slots.
    std::string lines;
    for (std::size_t i = 0; i < words.size(); i += stride) lines.append(words[i]).append("\n");
    return parse_hostfile(lines, name);
}

Result<std::vector<std::string>> read_hostfile_of(std::string_view variable, const std::string& path) {
    if (real_path_of_file(path).empty()) {
        return std::unexpected(Error{std::string(variable) + ": " + path + " is not a file here",
                                     "name the hosts with --hosts", ENOENT});
    }
    auto hosts = read_hostfile(path);
    if (!hosts) hosts.error().cause = std::string(variable) + ": " + hosts.error().cause;
    return hosts;
}

}  // namespace ranktop::launch
