#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ranktop {

/// The number of a process that a job's launcher started, but whose variables cannot be read.
inline constexpr int unnumbered_rank = -1;

/// Set in every process that ranktop starts to reach a host, so that none is taken for part of a job.
inline constexpr const char* own_process_variable = "RANKTOP_AGENT";

/// The launcher, and the key, of the job that is made of plain processes chosen by pid.
inline constexpr std::string_view chosen_launcher = "pid";

struct RankPid {
    int rank = 0;
    int pid = 0;

    auto operator<=>(const RankPid&) const = default;
};

struct RankHost {
    int rank = 0;
    std::string host;  ///< Empty where a rankfile gives only a position in the allocation.

    bool operator==(const RankHost&) const = default;
};

/// Where else a job may run, from the surest source to the least sure.
struct Leads {
    std::vector<std::string> hosts;       ///< Named by the job's own processes.
    std::vector<std::string> peers;       ///< Addresses that are connected to its launcher or rendezvous.
    std::vector<std::string> candidates;  ///< Hosts that it was offered, by a hostfile or an allocation.

    bool operator==(const Leads&) const = default;
};

/// What one host shows of one job: some of its ranks, its launcher, or both.
struct Sighting {
    /// Identities of the job, the steadiest first. Sightings that share one are of the same job.
    std::vector<std::string> keys;
    /// Identities of the launches around it, as with torchrun under mpirun.
    std::vector<std::string> outer_keys;
    std::string launcher;
    /// True for the mere main program of a batch script or an interactive step, and for wrappers that run
    /// nothing. These count as a job only where there is no other.
    bool weak = false;
    bool names_launcher = false;  ///< Whether the ranks' identity leads to their launcher.
    std::optional<int> size;
    int local_size = 0;  ///< How many ranks should be here.
    /// Whether ranks were numbered as their node's number times `local_size`, which dead ranks can make too
    /// small.
    bool numbered_by_count = false;
    double started = 0;                 ///< By the host's wall clock, in seconds.
    std::vector<std::string> commands;  ///< Each once: the ranks' in their order, then the launchers'.
    std::vector<int> launcher_pids;
    std::string allocation;  ///< The batch system's id for the job.
    std::string slurm_job;   ///< `JOB` or `JOB.STEP`.
    std::string array_task;  ///< What squeue calls that job if it is in an array: `12_3`.
    std::vector<RankPid> ranks;
    std::vector<RankPid> wrappers;  ///< Ranks of which only a wrapper, such as a shell script, is running.
    std::string rankfile;           ///< The absolute path of the launcher's.
    std::vector<RankHost> placement;
    Leads leads;
    bool is_starting = false;  ///< No rank is here yet, and its launcher is at work.

    bool operator==(const Sighting&) const = default;
};

}  // namespace ranktop
