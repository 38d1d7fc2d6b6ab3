#pragma once

#include <optional>

#include "cli/job/session.hpp"

namespace ranktop::cli {

/// Finds a job that may not have started yet, or may so far be only a script that will start it.
class AwaitedJob {
public:
    /// `child` is the pid of the command that we started, if any.
    AwaitedJob(Session& session, const Options& options, std::optional<int> child)
        : session_(session), options_(options), child_(child) {}

    /// Searches, if a search is due, and attaches to what it finds. True if that is another job than before.
    Result<bool> search();

    /// The job has ended. True if that is the end, as it was more than such a script.
    bool let_go();

    [[nodiscard]] bool is_attached() const { return job_.has_value(); }
    [[nodiscard]] Deadline next_search() const { return is_settled() ? Deadline::max() : next_search_; }

    /// Whether it is attached to more than a script that may yet start the job.
    [[nodiscard]] bool is_settled() const;

private:
    Result<std::optional<Job>> attach_to_childs_job();

    Session& session_;
    const Options& options_;
    std::optional<int> child_;
    std::optional<Job> job_;
    Deadline next_search_;
    Duration pause_{};
    bool slurm_was_away_ = false;
};

}  // namespace ranktop::cli
