#pragma once

#include <optional>
#include <string>

#include "analysis/hang/motion.hpp"

// Tells progress from mere motion, for a thread that is not waiting for peers.
namespace ranktop::hang {

/// A loop that goes round and gets nothing done.
struct IdleLoop {
    enum class Kind {
        polling,
        spinning,  ///< Nothing in it changes, but its source does not prove that nothing will.
        endless,
    };

    Kind kind = Kind::polling;
    bool counts = false;  ///< It counts something that could, after all, be work.
};

std::optional<IdleLoop> idle_loop_of(const ThreadTrack& thread, const Motion& motion);

struct Work {
    std::string cause;
    std::string text;  ///< Reads after a rank: `is writing, 240 KiB in 3 s`.
    const ThreadTrack* thread = nullptr;
};

/// What the leading thread gets done, or a thread or child for which it may be waiting.
std::optional<Work> work_of(const ProcessTrack& process, const Motion& leading);

/// What another thread of the user's gets done while `waiter` waits for peers.
std::optional<Work> work_beside(const ProcessTrack& process, const ThreadTrack& waiter);

/// The end of a chain of waits for children. Null unless the kernel names each, and the last waits for no
/// other.
const ProcessTrack* sole_awaited_child(const ProcessTrack& process, const Wait* wait);

/// Whether it is inside a library that hands work to child processes.
bool runs_workers(const Stack& stack);

/// Whether the thread is blocked in a way that another thread or a child could end.
bool may_await_helper(const ThreadTrack& thread, const Motion& motion);

}  // namespace ranktop::hang
