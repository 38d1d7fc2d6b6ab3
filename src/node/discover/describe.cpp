#include "node/discover/describe.hpp"

#include <algorithm>

#include "base/shell.hpp"
#include "launch/allocation.hpp"
#include "launch/arguments.hpp"
#include "node/discover/this_host.hpp"
#include "node/procfs/start_time.hpp"

namespace ranktop::discover {
namespace {

using launch::Identity;

constexpr std::size_t max_commands = 64;

void add_command(const HostProcess& process, Sighting& sighting) {
    auto command = quote_command(process.arguments);
    if (sighting.commands.size() < max_commands && std::ranges::count(sighting.commands, command) == 0)
        sighting.commands.push_back(std::move(command));
}

/// A program may do torchrun's work itself, as `accelerate launch` does. It may start several jobs, so it
/// gives no key.
void describe_parent(const LocalJob& job, Sighting& sighting) {
    const auto* parent = job.witness().parent;
    if (job.claim()->launcher->starter != launch::Starter::parent || parent == nullptr) return;
    if (!parent->is(launch::Role::program) || !parent->program.python) return;
    sighting.launcher_pids.push_back(parent->pid());
    add_command(*parent, sighting);
}

void describe_launchers(const LocalJob& job, const HostIdentity& host, Sighting& sighting) {
    for (const auto* launcher : job.launchers) {
        sighting.launcher_pids.push_back(launcher->pid());
        add_command(*launcher, sighting);
        const auto kind = launcher->program.launcher;
        if (kind == "openmpi")
            sighting.keys.push_back(launch::prterun_identity(host.name, launcher->pid()).key());
        sighting.keys.push_back(process_key(launcher->stat.id(), host));
        if (kind != "torchrun") continue;
        const auto rendezvous = launch::read_launch_plan(launcher->arguments).rendezvous;
        if (!rendezvous.empty()) sighting.keys.push_back(rendezvous.key());
    }
    if (!job.tasks.empty()) return;
    const auto& launcher = *job.launchers.front();
    sighting.is_starting = launcher.stat.state() == State::running;
    sighting.launcher = launcher.program.launcher.empty() ? "mpirun" : launcher.program.launcher;
    sighting.size = launch::read_launch_plan(launcher.arguments).size;
}

/// Each torchrun agent, and each daemon, gives its own ranks their count.
int expected_here(const LocalJob& job) {
    std::map<const HostProcess*, int> by_starter;
    for (const auto& [rank, task] : job.tasks) {
        by_starter[task.has_launcher() ? task.starter() : nullptr] = task.claim().local_size.value_or(0);
    }
    int count = 0;
    for (const auto& [starter, local_size] : by_starter) count += local_size;
    return std::max(count, static_cast<int>(job.tasks.size()));
}

/// A spawned rank's own command line is only multiprocessing's.
const HostProcess* script_of(const HostProcess* worker) {
    return worker->is(launch::Role::helper) && worker->parent != nullptr ? script_of(worker->parent) : worker;
}

void describe_ranks(const LocalJob& job, const HostIdentity& host, Sighting& sighting) {
    const auto& claim = *job.claim();
    sighting.keys.push_back(job.key);
    sighting.launcher = claim.launcher->name;
    sighting.names_launcher = claim.identity.site == Identity::Site::launcher;
    sighting.size = claim.size;
    sighting.local_size = std::max(expected_here(job), job.guessed_per_node);
    sighting.numbered_by_count = job.guessed_per_node > 0;
    for (const auto& outer : std::span(job.witness().claims).subspan(1)) {
        if (!outer.identity.empty()) sighting.outer_keys.push_back(outer.identity.key());
    }
    for (const auto& [rank, task] : job.tasks) {
        if (task.worker == nullptr) {
            sighting.wrappers.push_back({rank, task.root->pid()});
            continue;
        }
        add_command(*script_of(task.worker), sighting);
        sighting.ranks.push_back({rank, task.worker->pid()});
    }
    if (sighting.ranks.empty()) add_command(job.witness(), sighting);

    const bool interactive = claim.launcher->name == "srun" && job.witness().is_interactive_shell();
    if (interactive) sighting.size = sighting.local_size = 1;
    sighting.weak = sighting.ranks.empty() || claim.launcher->name == "sbatch" || interactive;
    describe_parent(job, sighting);

    // Rank 0 may call its own host `localhost` where the others give a name or an address.
    if (claim.identity.site != Identity::Site::first_rank || !job.tasks.contains(0) ||
        claim.size <= sighting.local_size)
        return;
    auto alias = claim.identity;
    alias.host = host.name;
    sighting.keys.push_back(alias.key());
    for (const auto& address : host.addresses) {
        alias.host = address;
        sighting.keys.push_back(alias.key());
    }
}

/// A zombie, or a process that hides its variables, is still a rank if a launcher's daemon started it.
void add_unnumbered(const LocalJob& job, Sighting& sighting) {
    const auto* claim = job.claim();
    if (claim != nullptr && claim->local_size && std::ssize(job.tasks) >= sighting.local_size) return;
    for (const auto* starter : job.starters()) {
        for (const auto* child : starter->children) {
            // Where no rank is left, a zombie may as well have been the way to another host.
            const bool doubtful = child->arguments.empty() && !child->guard.is_stuck() &&
                                  (child->stat.state() != State::zombie || claim == nullptr);
            if (child->claim() == nullptr && child->environment.empty() && child->is(launch::Role::program) &&
                !doubtful) {
                sighting.ranks.push_back({unnumbered_rank, child->pid()});
            }
        }
    }
}

}  // namespace

Sighting describe(const LocalJob& job, const HostIdentity& host) {
    Sighting sighting;
    sighting.allocation = launch::allocation_of(job.witness().environment);
    sighting.slurm_job = launch::slurm_job_of(job.witness().environment);
    sighting.array_task = launch::array_task_of(job.witness().environment);
    sighting.started = procfs::seconds_since_epoch(job.witness().stat.start_time);
    if (!job.tasks.empty()) describe_ranks(job, host, sighting);
    describe_launchers(job, host, sighting);
    add_unnumbered(job, sighting);
    return sighting;
}

}  // namespace ranktop::discover
