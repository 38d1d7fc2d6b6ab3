#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "model/stack.hpp"

// What the viewer asks of a host's profiler, and what it gets back.
namespace ranktop {

/// Which threads count at a moment: all, those that use a CPU, or those that hold the GIL.
enum class ProfileMode { wall, cpu, gil };

inline constexpr int max_profile_rate = 100'000;

struct ProfilePlan {
    int rate = 100;  ///< Samples a second, of each process.
    ProfileMode mode = ProfileMode::wall;
    bool native = false;
    bool children = true;
    bool threads = false;   ///< Keeps threads apart by name, and counts idle ones that run no Python.
    bool timeline = false;  ///< Keeps the order in which stacks came.

    bool operator==(const ProfilePlan&) const = default;
};

/// Comes with every request for as long as a profile runs, and fetches what was sampled since the last.
struct ProfileOrder {
    ProfilePlan plan;
    std::optional<std::uint64_t> left_us;  ///< How long to sample. An agent goes by the first that it sees.
    std::uint64_t lease_ms = 0;            ///< Sampling rests if no further order comes for this long.
    bool last = false;

    bool operator==(const ProfileOrder&) const = default;
};

/// What became of the moments at which a process was to be sampled.
struct SampleTally {
    std::uint64_t taken = 0;
    std::uint64_t late = 0;            ///< Passed before the profiler got to it.
    std::uint64_t unread = 0;          ///< Stacks that were withheld, since nothing proved them.
    std::uint64_t without_native = 0;  ///< Stacks that lack native frames, which would have needed a stop.

    SampleTally& operator+=(const SampleTally& other);
    bool operator==(const SampleTally&) const = default;
};

struct StackCount {
    Stack stack;
    std::uint64_t seen = 0;     ///< How often it was there. Complete in every mode for a main thread.
    std::uint64_t samples = 0;  ///< What that counts for in the profile's mode.

    bool operator==(const StackCount&) const = default;
};

/// Times are in microseconds on the host's wall clock.
struct StackSpan {
    Stack stack;
    std::int64_t start_us = 0;
    std::int64_t end_us = 0;

    bool operator==(const StackSpan&) const = default;
};

struct ThreadBatch {
    int tid = 0;
    std::string name;
    bool main = false;
    std::vector<StackCount> counts;
    std::vector<StackSpan> spans;

    bool operator==(const ThreadBatch&) const = default;
};

struct ProcessBatch {
    int pid = 0;
    int rank_pid = 0;  ///< Of the rank that it is, or descends from.
    SampleTally tally;
    std::optional<Error> error;  ///< Why it cannot be read.
    std::vector<ThreadBatch> threads;

    bool operator==(const ProcessBatch&) const = default;
};

/// The sums of one host since its last batch.
struct ProfileBatch {
    std::int64_t sent_at_us = 0;
    bool last = false;  ///< Sampling has ended.
    std::vector<ProcessBatch> processes;

    bool operator==(const ProfileBatch&) const = default;
};

/// A stack as profiles count it. The native frames that start Python are left out, so that it has one root
/// with and without native frames. Of an innermost frame that has no name only the library is kept, since
/// each instruction would otherwise make a stack of its own.
Stack profiled_stack(const Stack& stack);

}  // namespace ranktop
