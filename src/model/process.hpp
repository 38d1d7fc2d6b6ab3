#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/shared_text.hpp"
#include "model/stack.hpp"
#include "model/variable.hpp"
#include "model/wait.hpp"

namespace ranktop {

/// Names a process on its host for good: a pid alone can be reused.
struct ProcessId {
    int pid = 0;
    std::uint64_t start_time = 0;  ///< In clock ticks since boot.

    auto operator<=>(const ProcessId&) const = default;
};

enum class State { running, sleeping, disk, stopped, zombie, missing, unreachable };

/// The word that JSON and the screen use.
std::string_view to_string(State state);

struct Thread {
    std::optional<int> tid;  ///< As the host sees it.
    SharedText name;         ///< Python's name for it, else the kernel's. Empty when unknown.
    bool main = false;
    std::optional<bool> gil;  ///< Whether it holds the GIL.
    Stack stack;
    SharedText gap;  ///< Why the stack is partial or absent. Empty when it is whole.
    Boxed<Wait> wait;
    VariableList variables;
    /// Only as evidence: a hash of what its callers hold. While it stays the same, they have not moved on.
    std::optional<std::uint32_t> digest;

    bool operator==(const Thread&) const = default;
};

/// An asyncio task that is on no thread's stack.
struct AsyncTask {
    std::string name;
    Stack stack;
    std::string gap;

    bool operator==(const AsyncTask&) const = default;
};

/// A Python exception that ended a program, or that its main thread is handling.
struct Raised {
    std::string type;
    std::string message;
    Stack stack;  ///< Where it was raised. Empty when unknown.
    bool uncaught = false;

    bool operator==(const Raised&) const = default;
};

/// One look at a process.
struct Process {
    std::optional<int> pid;  ///< As the host sees it. Absent when missing or unreachable.
    State state = State::missing;
    Boxed<Error> error;  ///< Why there are no stacks.
    std::optional<std::uint64_t> rss_bytes;
    SharedText command;
    SharedText python_version;    ///< `3.12.1`, or `3.14.0t` if free-threaded. Empty when there is no Python.
    std::vector<Thread> threads;  ///< The main thread first, if it is listed.
    std::vector<Process> children;  ///< All descendants that are not ranks, in one flat list.
    std::vector<AsyncTask> tasks;
    Boxed<Raised> raised;  ///< Only as evidence.

    /// The thread that stands for the process: the first one with frames. Null if there is none.
    [[nodiscard]] const Thread* leading_thread() const;
    bool operator==(const Process&) const = default;
};

}  // namespace ranktop
