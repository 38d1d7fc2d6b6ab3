#pragma once

#include <span>
#include <string>

#include "analysis/groups.hpp"
#include "view/text/stacks/rows.hpp"

namespace ranktop {

/// The pids, memory, Python versions and commands of a group's ranks.
void add_detail_rows(RowWriter& writer, const Group& group);

/// `a, b and 5 more`, after `most` items, unless the options are exhaustive.
std::string list_text(std::span<const std::string> items, std::size_t most, const RowOptions& options);

}  // namespace ranktop
