#pragma once

#include <vector>

#include "cli/command.hpp"

namespace ranktop::cli {

std::vector<Flag> flags_of(Shared set);

/// Checks the shared flags in `options.typed`, reads the files that they name, and fills in the rest.
Result<> apply_shared_flags(const Verb& verb, Options& options);

}  // namespace ranktop::cli
