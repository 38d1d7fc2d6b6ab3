#pragma once

#include <optional>

#include "cli/job/awaited_job.hpp"

namespace ranktop::cli {

/// Keeps a session attached to what `record` should record. A batch script may start its job after us, and
/// run plain programs before that.
class RecordedJob {
public:
    RecordedJob(EventLoop& loop, Session& session, const Options& options);

    /// False if the user has left.
    Result<bool> attach();

    /// Moves from a script's plain program to the job that it has started since.
    Result<> keep_up();

    /// After an end, true once there is more to record: the script's job, or the next step where the user
    /// named the whole Slurm job.
    Result<bool> go_on(Deadline until);

private:
    Result<bool> await(Deadline until);

    EventLoop& loop_;
    Session& session_;
    const Options& options_;
    std::optional<AwaitedJob> awaited_;
};

}  // namespace ranktop::cli
