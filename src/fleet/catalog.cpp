#include "fleet/catalog.hpp"

#include <climits>
#include <unordered_map>

#include <fmt/core.h>

#include "fleet/agent_image.hpp"

namespace ranktop::fleet {
namespace {

using Part = FoundJob::Part;

int lowest_rank(const Sighting& sighting) {
    if (!sighting.ranks.empty() && sighting.ranks.front().rank != unnumbered_rank)
        return sighting.ranks.front().rank;
    return sighting.wrappers.empty() ? INT_MAX : INT_MAX - 1;
}

bool is_only_launcher(const FoundJob& job) {
    return lowest_rank(job.lead()) == INT_MAX;
}

bool is_weak(const FoundJob& job) {
    return !job.any_part([](const Part& part) { return !part.sighting.weak; });
}

/// Whether `job`'s ranks, which name no launcher, could have been started by `launcher`.
bool could_have_started(const Sighting& launcher, const FoundJob& job) {
    const auto& ranks = job.lead();
    if (is_only_launcher(job) || ranks.names_launcher || ranks.allocation != launcher.allocation)
        return false;
    if (launcher.launcher != "mpirun")
        return launcher.launcher == ranks.launcher && launcher.launcher != "torchrun" &&
               launcher.launcher != "srun";
    return ranks.launcher == "pals" || ranks.launcher == "pmi" || ranks.launcher == "hydra" ||
           ranks.launcher == "mvapich" || ranks.launcher == "openmpi";
}

FoundJob* job_of_launcher(const FoundJob& launcher, std::vector<FoundJob>& jobs) {
    const auto keys = launcher.keys();
    const auto is_inside = [&](const Part& part) {
        return std::ranges::any_of(part.sighting.outer_keys,
                                   [&](const std::string& key) { return keys.contains(key); });
    };
    std::vector<FoundJob*> possible;
    for (auto& job : jobs) {
        if (job.parts.empty()) continue;
        if (job.any_part(is_inside)) return &job;
        if (could_have_started(launcher.lead(), job)) possible.push_back(&job);
    }
    return possible.size() == 1 ? possible.front() : nullptr;
}

void absorb_launchers(std::vector<FoundJob>& jobs) {
    for (auto& launcher : jobs) {
        auto* job = is_only_launcher(launcher) ? job_of_launcher(launcher, jobs) : nullptr;
        if (job == nullptr) continue;
        for (const auto& part : std::exchange(launcher.parts, {})) job->add(*part.host, part.sighting);
    }
    std::erase_if(jobs, [](const FoundJob& job) { return job.parts.empty(); });
}

void drop_weak(std::vector<FoundJob>& jobs) {
    std::set<std::string> firm_allocations;
    for (const auto& job : jobs) {
        if (!is_weak(job)) firm_allocations.insert(job.lead().allocation);
    }
    std::erase_if(jobs, [&](const FoundJob& job) {
        const bool idle_shell = job.ranks.empty() && job.size().value_or(1) == 1;
        return is_weak(job) && (idle_shell || firm_allocations.contains(job.lead().allocation));
    });
}

}  // namespace

bool FoundJob::add(const Host& host, const Sighting& sighting) {
    if (std::ranges::any_of(sighting.ranks, [&](RankPid found) { return ranks.contains(found.rank); }))
        return false;
    for (const auto found : sighting.ranks) {
        if (found.rank >= 0 && found.rank < max_job_size) ranks.insert(found.rank);
    }
    parts.push_back({&host, sighting});
    return true;
}

const Sighting& FoundJob::lead() const {
    return std::ranges::min_element(parts, {}, [](const Part& part) { return lowest_rank(part.sighting); })
        ->sighting;
}

std::optional<int> FoundJob::size() const {
    if (parts.empty() || !lead().size) return std::nullopt;
    return std::clamp(*lead().size, ranks.empty() ? 0 : ranks.last() + 1, max_job_size);
}

bool FoundJob::is_located() const {
    long expected = 0;
    for (const auto& part : parts) expected += part.sighting.local_size;
    return size() && expected >= *size();
}

std::string FoundJob::slurm_allocation() const {
    for (const auto& part : parts) {
        if (!part.sighting.slurm_job.empty()) return part.sighting.allocation;
    }
    return {};
}

std::set<std::string> FoundJob::keys() const {
    std::set<std::string> keys;
    for (const auto& part : parts) keys.insert(part.sighting.keys.begin(), part.sighting.keys.end());
    return keys;
}

Job FoundJob::summary() const {
    const auto& first = lead();
    Job job{.launcher = first.launcher,
            .size = size(),
            .command = first.command.empty() ? first.launcher_command : first.command};
    const bool one_step =
        !any_part([&](const Part& part) { return part.sighting.slurm_job != first.slurm_job; });
    job.slurm_job = one_step ? first.slurm_job : slurm_allocation();
    if (job.launcher == "srun" || job.launcher == "sbatch") {
        job.id = first.slurm_job;
    } else if (job.launcher == chosen_launcher) {
        job.id = fmt::format("pid-{}", first.ranks.empty() ? 0 : first.ranks.front().pid);
    } else {
        // The same from whichever host the job is looked at.
        job.id = fmt::format("{}-{:06x}", job.launcher,
                             posix_checksum(first.keys.empty() ? "" : first.keys.front()) >> 8);
    }
    std::set<std::string> hosts;
    for (const auto& part : parts) {
        if (lowest_rank(part.sighting) != INT_MAX) hosts.insert(part.host->label());
    }
    job.hosts.assign(hosts.begin(), hosts.end());
    return job;
}

std::vector<FoundJob> catalog_jobs(const std::vector<Part>& sightings) {
    // Rank 0 and launchers know a job under the most names, so they go first and the others join them.
    std::vector<const Part*> ordered;
    ordered.reserve(sightings.size());
    for (const auto& part : sightings) ordered.push_back(&part);
    std::ranges::stable_sort(ordered, {}, [](const Part* part) {
        return lowest_rank(part->sighting) == INT_MAX ? -1 : lowest_rank(part->sighting);
    });

    std::vector<FoundJob> jobs;
    std::unordered_map<std::string, std::size_t> job_of_key;
    for (const auto* part : ordered) {
        const auto& keys = part->sighting.keys;
        const auto known =
            std::ranges::find_if(keys, [&](const std::string& key) { return job_of_key.contains(key); });
        auto index = known == keys.end() ? jobs.size() : job_of_key[*known];
        if (index == jobs.size() || !jobs[index].add(*part->host, part->sighting)) {
            // A second run under the same keys needs one of its own, to be told from the first.
            auto sighting = part->sighting;
            if (index != jobs.size())
                sighting.keys.insert(sighting.keys.begin(), *known + part->host->label());
            index = jobs.size();
            jobs.emplace_back().add(*part->host, sighting);
        }
        for (const auto& key : keys) job_of_key.emplace(key, index);
    }
    absorb_launchers(jobs);
    drop_weak(jobs);
    return jobs;
}

}  // namespace ranktop::fleet
