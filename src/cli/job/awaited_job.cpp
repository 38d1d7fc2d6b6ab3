#include "cli/job/awaited_job.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "node/procfs/process_dir.hpp"
#include "node/procfs/relations.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_candidates = 16;

std::vector<int> children_of(int pid) {
    const auto process = procfs::ProcessDir::open(pid);
    return process ? procfs::children_of(*process) : std::vector<int>{};
}

}  // namespace

Result<bool> AwaitedJob::search() {
    if (Clock::now() < next_search()) return false;
    auto searched = child_ ? attach_to_childs_job() : session_.try_attach(options_.selection);
    const bool slurm_is_away = !searched && searched.error().code == EAGAIN;
    if (!std::exchange(slurm_was_away_, slurm_is_away) && slurm_is_away)
        report({searched.error().cause, "ranktop goes on, and will ask again"});
    if (slurm_is_away) searched = std::nullopt;
    RANKTOP_LET(found, std::move(searched));
    // Each search may ask Slurm's controller, so they get rarer.
    pause_ = std::clamp<Duration>(pause_ * 3 / 2, 200ms, job_ ? 30s : 5s);
    next_search_ = Clock::now() + pause_;
    if (!found) return false;
    const bool is_another = !job_ || job_->id != found->id;
    job_ = std::move(found);
    return is_another;
}

bool AwaitedJob::let_go() {
    const bool was_the_job = is_settled() && !child_;
    job_.reset();
    pause_ = {};
    next_search_ = {};
    return was_the_job;
}

bool AwaitedJob::is_settled() const {
    return job_ && job_->launcher != "sbatch" && (!child_ || job_->launcher != chosen_launcher);
}

/// The command may be a launcher, a script that starts one, or a plain program.
Result<std::optional<Job>> AwaitedJob::attach_to_childs_job() {
    std::vector<int> candidates{*child_};
    for (std::size_t i = 0; i < std::min(candidates.size(), most_candidates); ++i) {
        if (auto job = session_.try_attach({.pids = {candidates[i]}, .pid_is_launcher = true}); job && *job)
            return job;
        std::ranges::copy(children_of(candidates[i]), std::back_inserter(candidates));
    }
    return job_ ? job_ : session_.try_attach({.pids = {*child_}}).value_or(std::nullopt);
}

}  // namespace ranktop::cli
