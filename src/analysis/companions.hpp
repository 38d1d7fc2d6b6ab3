#pragma once

#include <optional>
#include <vector>

#include "analysis/groups.hpp"

namespace ranktop {

/// Threads of a group's ranks that have one stack.
struct ThreadGroup {
    Stack stack;
    std::vector<const Thread*> threads;
    RankSet ranks;
    RankSet ranks_with_gil;  ///< Where one of these threads holds it.
};

/// Children of a group's ranks that have one leading stack, or lack one for the same reason.
struct ChildGroup {
    Stack stack;
    std::optional<Hole> hole;
    std::vector<const Process*> processes;
    RankSet ranks;
};

/// The threads whose stack the group is named for. None for a hole.
ThreadGroup leading_threads(const Group& group);

/// All other threads, in the order first seen. Those without frames are together if their gap is the same.
std::vector<ThreadGroup> other_threads(const Group& group);

/// In the order first seen. Children without a stack are together only if their command is the same too.
std::vector<ChildGroup> child_groups(const Group& group);

}  // namespace ranktop
