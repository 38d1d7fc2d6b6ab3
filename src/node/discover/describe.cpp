#include "node/discover/describe.hpp"

#include <algorithm>

#include "base/shell.hpp"
#include "launch/allocation.hpp"
#include "launch/arguments.hpp"
#include "node/discover/this_host.hpp"

namespace ranktop::discover {
namespace {

using launch::Identity;

void describe_launchers(const LocalJob& job, const HostIdentity& host, Sighting& sighting) {
    for (const auto* launcher : job.launchers) {
        sighting.launcher_pids.push_back(launcher->pid());
        sighting.launcher_command = quote_command(launcher->arguments);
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
const HostProcess& script_of(const HostProcess& worker) {
    return worker.is(launch::Role::helper) && worker.parent != nullptr ? script_of(*worker.parent) : worker;
}

void describe_ranks(const LocalJob& job, const HostIdentity& host, Sighting& sighting) {
    const auto& claim = *job.claim();
    sighting.keys.push_back(job.key);
    sighting.launcher = claim.launcher->name;
    sighting.names_launcher = claim.identity.site == Identity::Site::launcher;
    sighting.size = claim.size;
    sighting.local_size = expected_here(job);
    for (const auto& outer : std::span(job.witness().claims).subspan(1)) {
        if (!outer.identity.empty()) sighting.outer_keys.push_back(outer.identity.key());
    }
    for (const auto& [rank, task] : job.tasks) {
        if (task.worker == nullptr) {
            sighting.wrappers.push_back({rank, task.root->pid()});
            continue;
        }
        if (sighting.ranks.empty()) sighting.command = quote_command(script_of(*task.worker).arguments);
        sighting.ranks.push_back({rank, task.worker->pid()});
    }
    if (sighting.ranks.empty()) sighting.command = quote_command(job.witness().arguments);

    const bool interactive =
        claim.launcher->name == "srun" && claim.size == 1 && job.witness().environment.has("SLURM_PTY_PORT");
    sighting.weak = sighting.ranks.empty() || claim.launcher->name == "sbatch" || interactive;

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
    for (const auto* starter : job.starters()) {
        for (const auto* child : starter->children) {
            const bool starting = child->arguments.empty() && child->stat.state() != State::zombie;
            if (child->claim() == nullptr && child->environment.empty() && child->is(launch::Role::program) &&
                !starting) {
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
    if (!job.tasks.empty()) describe_ranks(job, host, sighting);
    describe_launchers(job, host, sighting);
    add_unnumbered(job, sighting);
    return sighting;
}

}  // namespace ranktop::discover
