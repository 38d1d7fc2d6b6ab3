#pragma once

#include <functional>

#include "base/clock.hpp"
#include "node/procfs/task.hpp"
#include "node/target/processor.hpp"
#include "node/target/seat.hpp"

// Ways to copy from a thread while it does not run. Each calls `copy` at most once; what that saw may be used
// only if the call succeeds.

namespace ranktop::target {

/// Copies from a thread that is asleep or stopped. Returns its mark if it stayed so throughout.
std::optional<procfs::RunMark> while_blocked(const procfs::Task& task,
                                             const std::function<void(const procfs::BlockedCall&)>& copy);

/// Copies from a running thread by moving the caller to its CPU, where the two cannot run at once. The
/// thread sees nothing but ordinary scheduling. Fails if we may not use that CPU, or the thread got a turn.
bool while_preempted(const procfs::Task& task, const std::function<void()>& copy);

/// The same for a caller that stays on the thread's CPU from one copy to the next, and has just taken its
/// mark.
std::optional<procfs::Placement> while_seated(const procfs::Task& task, const Seat& seat,
                                              const procfs::RunMark& mark, const std::function<void()>& copy);

/// Only a thread that a CalmWatch has found calm may be stopped while it runs.
enum class WhenRunning { stop, leave };

/// Stops a running thread with ptrace for as long as `copy` takes, which runs on a thread of its own.
///
/// A stop makes calls such as epoll_wait return EINTR, so a sleeping thread is left alone unless its call
/// resumes by itself. One that enters such a call in the microseconds after that check has it restarted.
/// `rehearse` runs on that thread before the stop, to take the page faults and cache misses out of it.
/// Signals are passed on, and the kernel resumes the thread if we die.
Result<> while_stopped(const procfs::Task& task, Deadline deadline,
                       const std::function<void(const Registers&)>& copy,
                       const std::function<void()>& rehearse = {}, WhenRunning running = WhenRunning::stop);

}  // namespace ranktop::target
