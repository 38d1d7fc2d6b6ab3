#pragma once

#include <functional>
#include <string_view>

#include "model/snapshot.hpp"
#include "view/text/text_style.hpp"

namespace ranktop {

struct SnapshotTextOptions {
    bool threads = false;  ///< Other threads.
    bool details = false;  ///< Each rank's pid, memory, command and Python version.
};

/// What `once` prints: the job, its problems, and each group of ranks with its stack. It comes in pieces, as
/// a large job's is too long to hold, and stops at the sink's first error.
Result<> write_snapshot_text(const Snapshot& snapshot, const SnapshotTextOptions& options,
                             const TextStyle& style, const std::function<Result<>(std::string_view)>& sink);

}  // namespace ranktop
