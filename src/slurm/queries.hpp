#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/child_process.hpp"
#include "model/sighting.hpp"

namespace ranktop::slurm {

/// A job as the controller knows it.
struct Allocation {
    std::string id;     ///< The plain number, which srun and the job's variables use.
    std::string label;  ///< As squeue shows it: `12_3` in an array, `12+1` in a heterogeneous job.
    unsigned user_id = 0;
    std::string user;
    std::string state;
    std::vector<std::string> nodes;
    std::string reason;  ///< Why it is pending.
    std::string name;

    [[nodiscard]] bool is_heterogeneous() const { return label.contains('+'); }
    [[nodiscard]] bool has_processes() const {
        return state == "RUNNING" || state == "SUSPENDED" || state == "STOPPED";
    }
};

/// `JOB[.STEP]`, where JOB may be `12`, `12_3` or `12+1`.
struct JobStep {
    std::string job;
    std::string step;

    static Result<JobStep> parse(std::string_view text);
};

bool is_installed();

/// Whether Slurm's commands can be seen to have a configuration. Without one they search DNS, which can take
/// seconds.
bool looks_configured();

/// A Slurm command, free of the variables by which the user's shell or allocation would change its meaning.
Command command(std::vector<std::string> words);

/// The last complaint in what a Slurm command printed, without the command's name.
std::string complaint(std::string_view errors);

Result<std::vector<Allocation>> jobs_of_user(EventLoop& loop, unsigned user_id, Deadline deadline);

/// Several for an array or a heterogeneous job, and none for an id that Slurm does not know.
Result<std::vector<Allocation>> jobs_with_id(EventLoop& loop, const std::string& id, Deadline deadline);

/// The `JOB.STEP` that an srun process has started, if any.
Result<std::optional<std::string>> step_of_srun(EventLoop& loop, std::string_view host,
                                                const std::vector<int>& pids, Deadline deadline);

/// Which node each task of a step is on.
Result<std::vector<RankHost>> layout_of_step(EventLoop& loop, const std::string& step, Deadline deadline);

}  // namespace ranktop::slurm
