#include "cli/watch/target.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/word_patterns.hpp"
#include "cli/output.hpp"
#include "launch/allocation.hpp"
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

std::optional<procfs::Stat> stat_of(int pid) {
    return procfs::parse_stat(read_file(fmt::format("/proc/{}/stat", pid), 1 << 16).value_or(""));
}

std::string kernel_function_of(int pid) {
    return read_file(fmt::format("/proc/{}/wchan", pid), 256).value_or("");
}

bool is_behind_us(int pid) {
    const auto input = read_link(fmt::format("/proc/{}/fd/0", pid));
    return input && input->starts_with("pipe:") &&
           (input == read_link("/proc/self/fd/1") || input == read_link("/proc/self/fd/2"));
}

}  // namespace

Result<bool> WatchTarget::search() {
    if (Clock::now() < next_search()) return false;
    auto searched = child_ ? attach_to_childs_job() : session_.try_attach(options_.selection);
    const bool slurm_is_away = !searched && searched.error().code == EAGAIN;
    if (!std::exchange(slurm_was_away_, slurm_is_away) && slurm_is_away)
        report({searched.error().cause, "the watch goes on, and will ask again"});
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

bool WatchTarget::let_go() {
    const bool was_the_job = is_settled() && !child_;
    job_.reset();
    pause_ = {};
    next_search_ = {};
    return was_the_job;
}

bool WatchTarget::is_settled() const {
    return job_ && job_->launcher != "sbatch" && (!child_ || job_->launcher != chosen_launcher);
}

/// The command may be a launcher, a script that starts one, or a plain program.
Result<std::optional<Job>> WatchTarget::attach_to_childs_job() {
    std::vector<int> candidates{*child_};
    for (std::size_t i = 0; i < std::min(candidates.size(), most_candidates); ++i) {
        if (auto job = session_.try_attach({.pids = {candidates[i]}, .pid_is_launcher = true}); job && *job)
            return job;
        std::ranges::copy(children_of(candidates[i]), std::back_inserter(candidates));
    }
    return job_ ? job_ : session_.try_attach({.pids = {*child_}}).value_or(std::nullopt);
}

bool script_awaits_only_us() {
    static const Patterns batch_daemons("slurmstepd* pbs_mom res sbatchd");
    const auto environment = Environment::of_this_process();
    if (launch::allocation_of(environment).empty() || launch::slurm_job_of(environment).contains('.'))
        return false;
    for (auto process = stat_of(::getpid()); process;) {
        auto parent = stat_of(process->parent);
        if (parent && batch_daemons.match(parent->name)) return process->pid != ::getpid();
        const auto function = kernel_function_of(process->parent);
        // A `tee` behind us only waits for our output.
        const auto is_idle = [&](int pid) { return pid == process->pid || is_behind_us(pid); };
        if (!std::ranges::all_of(children_of(process->parent), is_idle) ||
            !(function.contains("wait") || function.contains("sigsuspend")))
            return false;
        process = std::move(parent);
    }
    return false;
}

}  // namespace ranktop::cli
