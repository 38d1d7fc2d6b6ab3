#pragma once

#include <memory>

#include "model/snapshot.hpp"

namespace ranktop {

/// A snapshot without the native frames, variables and tasks that were read for another purpose than being
/// shown, as for a verdict. What was asked for and not read stays absent. The text of strings cannot be taken
/// out of variables: its `extras` say whether they have it.
Snapshot as_asked(const Snapshot& snapshot, const Extras& asked);

/// The same for a run of snapshots, of which only some may have evidence. A process that has not changed is
/// not copied again, and a rank stays still while only frames that are not shown come and go.
class AsAsked {
public:
    /// Whether the job was seen between one snapshot and the next, as when they are picked from a recording.
    enum class Gaps { none, possible };

    explicit AsAsked(Gaps gaps) : gaps_(gaps) {}

    /// The caller may add problems to the result, and must change nothing else.
    std::shared_ptr<Snapshot> next(const std::shared_ptr<const Snapshot>& read, const Extras& asked);

private:
    Gaps gaps_;
    std::shared_ptr<const Snapshot> shown_;
};

}  // namespace ranktop
