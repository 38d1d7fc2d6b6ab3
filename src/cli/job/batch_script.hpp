#pragma once

#include <chrono>

namespace ranktop::cli {

/// A script may start the job this long after us.
inline constexpr std::chrono::seconds script_grace{2};

/// Whether we were started by a batch script, and not in one of its steps.
bool is_in_batch_script();

/// Whether that script now runs nothing else, and only waits for us.
bool script_awaits_only_us();

}  // namespace ranktop::cli
