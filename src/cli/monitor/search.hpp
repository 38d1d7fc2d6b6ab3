#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace ranktop::cli {

/// The processes of ours on this host whose command contains `name`: none, one, or several that are all
/// ranks. Several others are an error that lists them. A match's descendants, the shells around it and the
/// command that started us do not count as further matches.
Result<std::vector<int>> find_processes_named(const std::string& name, Deadline deadline);

}  // namespace ranktop::cli
