#pragma once

#include <optional>
#include <string_view>

#include "node/procfs/process_dir.hpp"

// Which other process a thread waits for. Each gives nothing unless there is exactly one.
namespace ranktop::wait {

/// From the text of /proc/locks.
std::optional<int> lock_holder(std::string_view locks, int waiting_pid);

/// `asked` is what the thread passed to wait: a pid in its own namespace, or 0 or less for any child.
std::optional<int> awaited_child(const procfs::ProcessDir& process, int asked);

}  // namespace ranktop::wait
