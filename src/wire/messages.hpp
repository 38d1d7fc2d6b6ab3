#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "model/host_identity.hpp"
#include "model/process.hpp"
#include "model/rank_set.hpp"
#include "model/sighting.hpp"
#include "model/snapshot.hpp"

// An agent first sends its HostIdentity, then a Reply to the newest Request that it has. The viewer ships its
// own agent, so both ends are always of one build and the encoding may change freely.
namespace ranktop::wire {

/// It holds all that an agent needs, as agents may join late or skip requests. Under srun all get the same.
struct Request {
    std::uint64_t sequence = 0;
    /// The job whose ranks to read. With no keys the agent reads nothing and reports every job that it sees.
    std::vector<std::string> keys;
    /// Processes that the user chose, on the machine `pid_machine`.
    std::vector<int> pids;
    std::string pid_machine;
    std::vector<RankSet::Range> ranks;  ///< Empty for all.
    bool accept_inner =
        false;  ///< Whether a job that was launched inside the one of `keys` may stand for it.
    bool for_sudo_user =
        false;  ///< Whether to look at the jobs of the user who ran sudo, rather than at all.
    bool want_leads = true;
    bool want_source = false;
    bool may_stop = true;
    Extras extras;
    std::uint64_t budget_ms = 0;
    bool want_stacks = true;     ///< Without them a process is only what /proc says of it.
    std::vector<int> host_pids;  ///< By which a GPU's driver knows the processes of `pids`, in a container.
    std::string profile;         ///< An order for the profiler, in its own encoding. Empty for none.
    std::string probe;           ///< Likewise for a report on the environment.

    bool operator==(const Request&) const = default;
};

struct RankSample {
    int pid = 0;  ///< As in a sighting.
    std::shared_ptr<const Process> process;
    std::shared_ptr<const Usage> usage;
    std::shared_ptr<const Comm> comm;
};

struct Reply {
    std::uint64_t sequence = 0;
    std::vector<Sighting> sightings;
    std::vector<RankSample> samples;
    std::vector<std::pair<SourcePlace, SourceLine>> new_sources;
    std::shared_ptr<const HostGpus> gpus;
    std::string profile;  ///< The answers to the request's orders, each in its own encoding.
    std::string probe;
};

}  // namespace ranktop::wire
