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

Result<std::vector<std::string>> allocated_hosts(const Environment& environment) {
    const auto blame = [](std::string_view name, Result<std::vector<std::string>> hosts) {
        if (!hosts) hosts.error().cause = std::string(name) + ": " + hosts.error().cause;
        return hosts;
    };
    // Pairs of a host and its number of slots. Unlike the files, this is there on every host.
    if (const auto pairs = environment.get("LSB_MCPU_HOSTS")) {
        const auto words = split_words(*pairs);
        std::string lines;
        for (std::size_t i = 0; i < words.size(); i += 2) lines.append(words[i]).append("\n");
        return parse_hostfile(lines, "LSB_MCPU_HOSTS");
    }
    if (const auto hosts = environment.get("LSB_HOSTS")) {
        return parse_hostfile(join(split_words(*hosts), "\n"), "LSB_HOSTS");
    }
    for (const auto* name : {"PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "LSB_DJOB_RANKFILE"}) {
        const auto path = environment.text(name);
        if (path.empty()) continue;
        if (real_path_of_file(path).empty())
            return blame(name, fail(path + " is not a file here", "name the hosts with --hosts"));
        return blame(name, read_hostfile(path));
    }
    return {};
}

}  // namespace ranktop::launch
