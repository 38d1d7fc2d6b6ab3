#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "model/extras.hpp"
#include "model/process.hpp"

namespace ranktop {

struct Comm;
struct HostGpus;
struct Usage;
class PackedRanks;

struct Job {
    std::string id;  ///< What `--job` takes.
    std::string launcher;
    std::optional<int> size;
    std::string command;
    std::vector<std::string> hosts;  ///< Those seen to have ranks.
    std::string slurm_job;           ///< `JOB` or `JOB.STEP`. Empty outside Slurm.

    bool operator==(const Job&) const = default;
};

struct Rank {
    int number = 0;
    std::string host;                        ///< Empty when unknown.
    std::shared_ptr<const Process> process;  ///< Never null. Snapshots share it while it does not change.
    Duration still_for{};                ///< How long its leading stack has been the same in every sample.
    std::shared_ptr<const Usage> usage;  ///< Null unless it was asked for and could be read.
    std::shared_ptr<const Comm> comm;    ///< Likewise.
};

struct SourcePlace {
    std::string file;
    int line = 0;

    auto operator<=>(const SourcePlace&) const = default;
};

struct SourceLine {
    std::string text;  ///< Without indentation.
    bool edited =
        false;  ///< The file changed after the process started, so this may not be the line that runs.
    std::vector<std::string>
        blocks;                     ///< The headers of the blocks around it in its function, innermost first.
    std::vector<std::string> loop;  ///< The lines of the innermost loop that it is part of, if that is short.

    bool operator==(const SourceLine&) const = default;
};

using SourceLines = std::map<SourcePlace, SourceLine>;

/// All that is known of a job at one moment. Views and analysis read nothing else.
struct Snapshot {
    Job job;
    WallClock::time_point taken_at;
    std::vector<Rank> ranks;  ///< In order: every rank of the job, or those that `--ranks` chose.
    std::vector<Error>
        problems;  ///< What went wrong beyond a single rank, such as a host that did not answer.
    std::shared_ptr<const SourceLines> sources;
    /// By host, for those that have GPUs or a broken driver.
    std::map<std::string, std::shared_ptr<const HostGpus>> gpus;
    Extras extras;       ///< What was asked for.
    bool ended = false;  ///< No rank is left. `ranks` is the last look at them.
    /// The same as `ranks`, for a large job's look with evidence. An earlier look of a history has only
    /// these.
    std::shared_ptr<const PackedRanks> packed;

    /// The text of a frame's line, or null if it is not known.
    [[nodiscard]] const SourceLine* source_of(const Frame& frame) const;
};

}  // namespace ranktop
