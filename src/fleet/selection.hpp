#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fleet/catalog.hpp"
#include "slurm/queries.hpp"

namespace ranktop::fleet {

/// How the user has chosen a job. All that is given must hold.
struct Selection {
    std::string job_id;
    std::vector<int> pids;
    bool pid_is_launcher = false;  ///< Whether it is an error for it to be anything else.
    std::optional<slurm::JobStep> slurm_job;
    std::string name;
    std::vector<std::string> hosts;
    std::string rankfile;  ///< Its real path.
    std::vector<RankHost> placement;

    [[nodiscard]] bool empty() const {
        return job_id.empty() && pids.empty() && !slurm_job && name.empty() && hosts.empty() &&
               placement.empty();
    }
};

/// Whether a job's ranks or launcher run a command that contains `text`.
bool runs_command(const FoundJob& job, std::string_view text);

/// Whether a job is in a step of one of these Slurm jobs. An empty step stands for any.
bool is_in_step(const FoundJob& job, const std::vector<slurm::Allocation>& allocations,
                const std::string& step);

/// Whether it has a process on one of the hosts, or would have on one that cannot be reached.
bool is_on_hosts(const FoundJob& job, const std::vector<const Host*>& hosts);

/// Keeps the jobs whose ranks are where a rankfile puts them, and of those the ones that fit it best.
void keep_matching_rankfile(std::vector<FoundJob>& jobs, const Selection& selection);

/// Keeps the jobs that `preferred` accepts, if there are any.
template <typename Predicate>
void prefer(std::vector<FoundJob>& jobs, Predicate preferred) {
    if (std::ranges::any_of(jobs, preferred)) std::erase_if(jobs, std::not_fn(preferred));
}

}  // namespace ranktop::fleet
