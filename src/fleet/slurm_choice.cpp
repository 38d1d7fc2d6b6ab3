#include "fleet/slurm_choice.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::fleet {

Result<std::vector<slurm::Allocation>> running_allocations(EventLoop& loop, const std::string& id,
                                                           Deadline deadline) {
    RANKTOP_LET(jobs, slurm::jobs_with_id(loop, id, deadline));
    if (jobs.empty()) {
        return fail(fmt::format("Slurm job {} is unknown or has ended", id),
                    "list your jobs with 'ranktop jobs' or 'squeue --me'");
    }
    const auto first = jobs.front();
    if (::geteuid() != 0 && first.user_id != ::geteuid()) {
        return fail(fmt::format("Slurm job {} belongs to another user, {}", id, first.user),
                    "only its owner or root can read its processes");
    }
    std::erase_if(jobs, [](const slurm::Allocation& job) { return !job.has_processes(); });
    if (!jobs.empty()) return std::move(jobs);
    return fail(describe_waiting(first),
                first.state == "PENDING" || first.state == "CONFIGURING"
                    ? fmt::format("try again once it runs; 'squeue --start -j {}' says when", id)
                    : "choose a running job");
}

std::string describe_waiting(const slurm::Allocation& job) {
    const auto reason = job.reason.empty() || job.reason == "None" ? "" : " (" + job.reason + ")";
    return fmt::format("Slurm job {} is {}{}", job.label, lower_case(job.state), reason);
}

}  // namespace ranktop::fleet
