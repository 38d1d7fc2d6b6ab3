#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "model/sighting.hpp"

namespace ranktop::launch {

/// The hosts of a hostfile in order, each once. A line is `host`, `host slots=4`, `host:4` or `user@host`,
/// and may name several hosts as Slurm does. `name` is what errors call the file; they give the line too.
Result<std::vector<std::string>> parse_hostfile(std::string_view text, std::string_view name);
Result<std::vector<std::string>> read_hostfile(const std::string& path);

/// A list as on a command line: `a,b`, `a:2,b:2` or `node[01-04]`. Each host comes once.
Result<std::vector<std::string>> parse_host_option(std::string_view list);

/// The lines of an Open MPI rankfile, `rank 0=host slot=0-3`, by rank.
Result<std::vector<RankHost>> parse_rankfile(std::string_view text, std::string_view name);
Result<std::vector<RankHost>> read_rankfile(const std::string& path);

}  // namespace ranktop::launch
