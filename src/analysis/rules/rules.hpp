#pragma once

#include <optional>
#include <string>

#include "analysis/hang/wording.hpp"
#include "analysis/hang/work.hpp"

// Rules that explain a thread which makes no progress and waits for no peer. To add one, see
// docs/internals/judging.md.
namespace ranktop::hang {

/// How firmly something holds a thread, from the least to the most.
enum class Grip {
    passing,  ///< It ends by itself, and soon.
    idle,     ///< It may only be waiting for another rank, by a file or a socket.
    blocked,  ///< No other rank will end it, but it may still be merely slow.
    parked,   ///< It is harmless for as long as no rank waits for this one.
    fixed,
};

struct Cause {
    std::string name;  ///< For programs.
    Grip grip = Grip::idle;
    std::string text;            ///< Reads after a rank: `is reading stdin`.
    std::string next;            ///< What to do. `{host}` stands for the rank's host.
    const Site* site = nullptr;  ///< Where it is. A rule need set it only if that is not the thread's own.
    bool proven = false;         ///< Whether the rank will surely never go on.
    std::optional<int> holder;   ///< The pid of another process that it waits for.
    double seconds_left = 0;     ///< Of what is passing.
};

struct Subject {
    const ProcessTrack& process;
    const ThreadTrack& thread;
    const Motion& motion;
    Sites& sites;
    const Wait* wait;  ///< What the kernel usually said of it.
    int hops = 0;      ///< How many threads and children have been followed to get here.

    [[nodiscard]] bool waits(Wait::Kind kind) const { return wait != nullptr && wait->kind == kind; }
};

/// Asks the rules in turn. The last always answers.
Cause explain(const ProcessTrack& process, const ThreadTrack& thread, Sites& sites, int hops = 0);

/// For a process that may have no stack: one that is gone or stopped.
std::optional<Cause> explain_state(const ProcessTrack& process);

/// For a rank that is shutting down, or whose program an exception has ended.
std::optional<Cause> explain_exit(const ProcessTrack& process, Sites& sites);

/// `RuntimeError: bad input`.
std::string exception_text(const Raised& raised);

std::optional<Cause> gil_rule(const Subject& subject);
std::optional<Cause> prompt_rule(const Subject& subject);
std::optional<Cause> disk_rule(const Subject& subject);
std::optional<Cause> full_pipe_rule(const Subject& subject);
std::optional<Cause> file_lock_rule(const Subject& subject);
std::optional<Cause> child_rule(const Subject& subject);
std::optional<Cause> loop_rule(const Subject& subject);
std::optional<Cause> sleep_rule(const Subject& subject);
std::optional<Cause> lock_rule(const Subject& subject);
std::optional<Cause> socket_rule(const Subject& subject);

}  // namespace ranktop::hang
