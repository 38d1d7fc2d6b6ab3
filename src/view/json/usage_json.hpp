#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/resources/command_end.hpp"
#include "analysis/resources/usage_run.hpp"

namespace ranktop {

/// What `monitor --format json` prints: one line, with its newline.
std::string usage_json(const UsageRun& run, const std::optional<CommandEnd>& command,
                       std::span<const Error> problems);

}  // namespace ranktop
