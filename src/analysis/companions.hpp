#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/groups.hpp"
#include "analysis/variables.hpp"

namespace ranktop {

/// A rank's process, or a child of it.
struct RankProcess {
    int rank = 0;
    const Process* process = nullptr;
};

/// Threads that have one steady stack.
struct ThreadGroup {
    Stack stack;
    std::vector<RankThread> threads;
    RankSet ranks;
    RankSet ranks_with_gil;  ///< Where one of these threads holds it.
    Memo memo;

    /// The whole stack of a lone thread, and otherwise the steady one.
    [[nodiscard]] const Stack& shown_stack() const;
};

/// Children of a group's ranks that have one steady leading stack, or lack one for the same reason.
struct ChildGroup {
    Stack stack;
    std::optional<Hole> hole;
    std::vector<RankProcess> processes;
    RankSet ranks;
    Memo memo;
};

/// Suspended tasks that have one stack.
struct TaskGroup {
    Stack stack;
    std::vector<const AsyncTask*> tasks;
    RankSet ranks;
};

std::vector<RankProcess> processes_of(const Group& group);

/// The threads that stand for processes whose steady stack is `stack`. For a hole, their first ones.
ThreadGroup leading_threads(std::span<const RankProcess> processes, const Stack& stack);
const ThreadGroup& leading_threads(const Group& group);

/// All other threads, in the order first seen. Those without frames are together if their gap is the same.
std::vector<ThreadGroup> other_threads(std::span<const RankProcess> processes);

/// In the order first seen. Children without a stack are together only if their command is the same too.
std::vector<ChildGroup> child_groups(const Group& group);

/// The largest first.
std::vector<TaskGroup> task_groups(std::span<const RankProcess> processes);

}  // namespace ranktop
