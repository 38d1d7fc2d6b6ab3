#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "slurm/queries.hpp"

namespace ranktop::slurm {

/// What `parse_allocations` needs squeue to print. The name is last, as it may hold anything.
inline constexpr std::string_view allocation_format = "%A|%i|%U|%u|%T|%N|%r|%j";

/// Skips lines that are not rows, such as the rest of a name with a line break in it.
std::vector<Allocation> parse_allocations(std::string_view text);

/// Searches `scontrol -o show step`.
std::optional<std::string> find_step_of_srun(std::string_view text, std::string_view host,
                                             const std::vector<int>& pids);

/// Parses `sattach --layout`.
std::vector<RankHost> parse_layout(std::string_view text);

}  // namespace ranktop::slurm
