#include "node/discover/local_job.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "launch/allocation.hpp"
#include "node/discover/late_ranks.hpp"
#include "node/discover/this_host.hpp"

namespace ranktop::discover {
namespace {

using launch::Role;

/// Lightning gives a rank only its node's number and its local rank, and has as many ranks on each node.
void number_across_nodes(LocalJob& job) {
    const auto node = parse_number<int>(job.witness().environment.text("NODE_RANK")).value_or(0);
    const int size = job.claim()->size.value_or(0);
    int per_node = job.claim()->local_size.value_or(job.tasks.rbegin()->first + 1);
    while (per_node > 0 && per_node < size && size % per_node != 0) ++per_node;
    if (node < 0 || per_node <= 0 || node >= size / per_node) return;
    job.guessed_per_node = per_node;
    for (auto& [local_rank, task] : std::exchange(job.tasks, {})) {
        task.rank = node * per_node + local_rank;
        job.tasks.emplace(task.rank, task);
    }
}

std::uint64_t start_of(const LocalJob& job) {
    return job.witness().stat.start_time;
}

/// Gives `job` the launchers at and above `process` that no earlier job has.
void claim_launchers(LocalJob& job, const HostProcess* process, std::set<const HostProcess*>& taken) {
    for (; process != nullptr; process = process->parent) {
        if (process->is(Role::launcher) && taken.insert(process).second) job.launchers.push_back(process);
    }
}

void add_launchers(std::vector<LocalJob>& jobs, const ProcessTable& table,
                   const std::vector<int>& chosen_pids) {
    std::set<const HostProcess*> taken;
    std::ranges::sort(jobs, {}, start_of);
    for (auto& job : jobs) {
        for (const auto& [rank, task] : job.tasks) claim_launchers(job, task.starter(), taken);
    }
    const auto is_listed = [&](const HostProcess* process) {
        if (!process->is(Role::launcher) || process->ours || process->stat.state() == State::zombie)
            return false;
        if (process->program.launcher == "srun") return std::ranges::count(chosen_pids, process->pid()) > 0;
        return !process->stat.forked_without_exec() && !process->environment.empty();
    };
    for (const auto& [pid, process] : table.processes()) {
        if (!is_listed(&process) || taken.contains(&process) ||
            std::ranges::any_of(process.descendants(), is_listed))
            continue;
        claim_launchers(jobs.emplace_back(), &process, taken);
    }
}

}  // namespace

std::vector<const HostProcess*> LocalJob::starters() const {
    auto found = launchers;
    for (const auto& [rank, task] : tasks) {
        if (task.has_launcher() && std::ranges::count(found, task.starter()) == 0)
            found.push_back(task.starter());
    }
    return found;
}

std::vector<LocalJob> JobFinder::find(const ProcessTable& table, const std::vector<int>& chosen_pids) {
    std::map<std::string, std::vector<Task>> tasks_by_key;
    for (const auto& task : find_tasks(table)) tasks_by_key[key_of(task)].push_back(task);

    std::erase_if(bystanders_, [&](ProcessId id) { return table.find(id.pid) == nullptr; });
    std::vector<LocalJob> jobs;
    for (auto& [key, tasks] : tasks_by_key) {
        drop_leftovers(tasks);
        demote_bystanders(tasks, bystanders_);
        auto runs = split_into_runs(tasks);
        for (auto& run : runs) {
            // The innermost launcher wins, also where it is a program of the user's own.
            if (std::ranges::all_of(run, [](const auto& entry) { return entry.second.runs_another_job; }))
                continue;
            auto& job = jobs.emplace_back(LocalJob{.key = key, .tasks = std::move(run)});
            if (job.claim()->is_set_by_hand()) adopt_parent(job);
            if (job.claim()->launcher->name == "lightning") number_across_nodes(job);
        }
    }
    add_launchers(jobs, table, chosen_pids);
    return jobs;
}

std::string JobFinder::key_of(const Task& task) const {
    const auto& claim = task.claim();
    // This key outlasts a restart, which may change the port.
    const bool whole_job_here = claim.size && claim.local_size == claim.size;
    if (claim.launcher->name == "torchrun" && whole_job_here && task.has_launcher()) {
        return process_key(task.starter()->stat.id(), host_);
    }
    if (claim.identity.empty()) {
        return fmt::format("{}:{}:{}:{}", claim.launcher->name, claim.size.value_or(0),
                           launch::allocation_of(task.root->environment),
                           whole_job_here ? host_.machine : "");
    }
    return claim.identity.key() + (is_loopback(claim.identity.host) ? host_.machine : "");
}

// Under Lightning the user's own process is the host's first rank. It starts the others by running its script
// again, and sets its own variables too late for /proc to show them.
void JobFinder::adopt_parent(LocalJob& job) {
    const Task first = job.tasks.begin()->second;
    const auto* parent = first.starter();
    if (parent == nullptr || first.worker == nullptr || !parent->is(Role::program)) return;
    const int local_rank = first.claim().local_rank.value_or(first.rank);
    if (local_rank == 0) mere_starters_.insert(parent->stat.id());
    if (local_rank > first.rank || mere_starters_.contains(parent->stat.id())) return;
    const int rank = first.rank - local_rank;
    // A forked rank always has its parent's script, so there that is no sign.
    const bool same_script = !first.worker->late_rank && parent->program.name == first.worker->program.name;
    const auto says_so = [&] {
        const auto claim = present_claim(*parent);
        return claim && claim->rank == rank && claim->size == first.claim().size;
    };
    if (same_script || says_so())
        job.tasks.emplace(rank, Task{.root = first.root, .worker = parent, .rank = rank});
}

}  // namespace ranktop::discover
