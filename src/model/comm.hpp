#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/rank_set.hpp"

// What a rank's communication libraries hold in memory. Ranks are numbered as in the job. Text is untrusted.
namespace ranktop {

/// An entry of PyTorch's flight recorder.
struct Collective {
    std::uint64_t number = 0;  ///< The same on all ranks of its group for the same collective.
    std::string operation;     ///< Without the back end: `all_reduce`, `barrier`.
    std::string sizes;         ///< Of its inputs and their type, to compare and to show: `float32[4, 8]`.
    std::optional<int> root;   ///< Known only while it is open, and only for gloo.

    bool operator==(const Collective&) const = default;
};

struct ProcessGroup {
    std::string name;                     ///< The same on all its ranks: `0` for the default group.
    std::string description;              ///< `default_pg`, `mesh_dp`.
    std::vector<RankSet::Range> members;  ///< Empty when unknown.
    std::uint64_t started = 0;            ///< The number of its newest collective.
    std::uint64_t finished = 0;           ///< The number of its newest collective that is done.
    std::vector<Collective> open;         ///< The oldest few that are not done, oldest first.
    std::optional<Collective> last;       ///< The newest that is done.
    std::string backend;  ///< `gloo`, `nccl`. A group that has two is listed for each, with separate numbers.

    bool operator==(const ProcessGroup&) const = default;
};

/// A request of MPI, or a send or receive of gloo or NCCL, that has not completed.
struct PendingMessage {
    bool is_send = false;
    std::optional<int> peer;  ///< Absent for any source, and where it is unknown.
    bool any_source = false;
    std::optional<int> tag;    ///< Absent for any tag, and within a collective.
    std::string collective;    ///< The one that it is a step of: `allreduce`; or `nonblocking`, `neighbor` or
                               ///< `internal`, which hide the operation. Empty for the program's own.
    std::string communicator;  ///< The same on all its ranks: `MPI_COMM_WORLD`, `3`. Two with no rank in
                               ///< common may share it.
    std::vector<RankSet::Range> members;  ///< Of that. Empty when unknown.
    std::optional<std::uint64_t> bytes;
    bool awaited = false;  ///< A thread is known to be blocked on it. False proves nothing.

    bool operator==(const PendingMessage&) const = default;
};

struct Comm {
    std::vector<ProcessGroup> groups;
    /// Without repeats. Those that are awaited come first, then steps of collectives.
    std::vector<PendingMessage> pending;
    /// Messages that have arrived and that no receive has matched. `peer` is the sender.
    std::vector<PendingMessage> unmatched;
    /// Changes when this rank has sent or received a message, and stays the same while it only waits.
    std::optional<std::uint64_t> traffic;
    std::vector<std::string> gaps;  ///< What is there and could not be read, and why.
    bool is_partial = false;        ///< Whether messages were left out for their number.
    /// Whether `traffic` also changes when other ranks of the host exchange messages.
    bool traffic_is_shared = false;

    bool operator==(const Comm&) const = default;
};

}  // namespace ranktop
