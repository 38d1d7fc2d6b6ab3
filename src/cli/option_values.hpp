#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"

namespace ranktop::cli {

/// The values of options as they were typed.
struct TypedValues {
    using Text = std::optional<std::string>;

    Text job, prterun_pid, slurm_job, name, hostfile, rankfile, ranks, rsh;
    Text format, timeout, refresh, repeat;
    std::vector<std::string> pids;
    std::vector<std::string> hosts;
};

/// Checks and converts them. An error here is one of usage.
Result<> apply_values(const TypedValues& typed, Options& options);

/// Adds the hosts of the hostfile and the rankfile.
Result<> apply_files(const TypedValues& typed, fleet::Selection& selection);

}  // namespace ranktop::cli
