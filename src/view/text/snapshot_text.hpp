#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "view/text/text_style.hpp"

namespace ranktop {

struct SnapshotTextOptions {
    bool threads = false;  ///< Other threads and child processes.
    bool details = false;  ///< Each rank's pid, memory, command and Python version.
};

/// What `once` prints: the job, its problems, and each group of ranks with its stack.
std::string snapshot_text(const Snapshot& snapshot, const SnapshotTextOptions& options,
                          const TextStyle& style);

}  // namespace ranktop
