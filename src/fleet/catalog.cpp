#include "fleet/catalog.hpp"

#include <cmath>
#include <map>
#include <unordered_map>

#include <fmt/core.h>

#include "base/breath.hpp"
#include "base/pairing.hpp"
#include "base/text.hpp"
#include "fleet/agent_image.hpp"
#include "model/host_order.hpp"

namespace ranktop::fleet {
namespace {

using Part = FoundJob::Part;

/// The lowest of its ranks. Wrappers alone come after all ranks, and a launcher alone after those.
int precedence(const Sighting& sighting) {
    if (!sighting.ranks.empty() && sighting.ranks.front().rank != unnumbered_rank)
        return sighting.ranks.front().rank;
    return max_job_size + (sighting.wrappers.empty() ? 1 : 0);
}

bool is_only_launcher(const Sighting& sighting) {
    return precedence(sighting) > max_job_size;
}

bool is_only_launcher(const FoundJob& job) {
    return is_only_launcher(job.lead());
}

std::string_view command_of(const Sighting& sighting) {
    return sighting.commands.empty() ? std::string_view() : sighting.commands.front();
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

/// Joins sightings that share a key. Keys such as a master address can serve several runs at once; a sighting
/// then goes to the run that it is most like.
class Joiner {
public:
    /// No two of `rivals` can be of one job.
    void join(const std::vector<const Part*>& rivals) {
        const auto partners =
            pair_cheapest(rivals.size(), [&](std::size_t i) { return offers(rivals[i]->sighting); });
        for (std::size_t i = 0; i < rivals.size(); ++i) {
            const auto index = partners[i].value_or(jobs_.size());
            if (!partners[i]) jobs_.emplace_back();
            jobs_[index].add(*rivals[i]->host, rivals[i]->sighting);
            for (const auto& key : rivals[i]->sighting.keys) jobs_by_key_[key].insert(index);
        }
    }

    std::vector<FoundJob> finish() {
        for (std::size_t index = 0; index < jobs_.size(); ++index) {
            std::set<std::size_t> others;
            for (const auto& key : jobs_[index].keys())
                others.insert(jobs_by_key_[key].begin(), jobs_by_key_[key].end());
            others.erase(index);
            for (const auto other : others) {
                const auto processes = jobs_[other].processes();
                jobs_[index].of_other_runs.insert(processes.begin(), processes.end());
            }
        }
        return std::move(jobs_);
    }

private:
    using Distance = std::tuple<bool, bool, double>;

    std::vector<std::pair<Distance, std::size_t>> offers(const Sighting& sighting) {
        std::set<std::size_t> possible;
        for (const auto& key : sighting.keys)
            possible.insert(jobs_by_key_[key].begin(), jobs_by_key_[key].end());
        std::vector<std::pair<Distance, std::size_t>> found;
        for (const auto index : possible) {
            if (!jobs_[index].has_room_for(sighting)) continue;
            const auto& other = jobs_[index].parts.back().sighting;
            const double apart = std::abs(sighting.started - other.started);
            found.emplace_back(
                Distance{sighting.allocation != other.allocation, command_of(sighting) != command_of(other),
                         std::isnan(apart) ? 0 : apart},
                index);
        }
        return found;
    }

    std::vector<FoundJob> jobs_;
    std::unordered_map<std::string, std::set<std::size_t>> jobs_by_key_;
};

}  // namespace

bool FoundJob::has_room_for(const Sighting& sighting) const {
    return std::ranges::none_of(sighting.ranks, [&](RankPid found) { return ranks.contains(found.rank); });
}

std::vector<HostPid> FoundJob::processes() const {
    std::vector<HostPid> found;
    found.reserve(ranks.size());
    for (const auto& [host, sighting] : parts) {
        breathe();
        for (const auto rank : sighting.ranks) found.emplace_back(host, rank.pid);
    }
    std::ranges::sort(found);
    return found;
}

void FoundJob::add(const Host& host, const Sighting& sighting) {
    for (const auto found : sighting.ranks) {
        if (found.rank >= 0 && found.rank < max_job_size) ranks.insert(found.rank);
    }
    parts.push_back({&host, sighting});
}

const Sighting& FoundJob::lead() const {
    if (precedence(parts.front().sighting) == 0) return parts.front().sighting;
    return std::ranges::min_element(parts, {}, [](const Part& part) { return precedence(part.sighting); })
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
    Job job{.launcher = first.launcher, .size = size(), .command = std::string(command_of(first))};
    const bool one_step =
        !any_part([&](const Part& part) { return part.sighting.slurm_job != first.slurm_job; });
    job.slurm_job = one_step ? first.slurm_job : slurm_allocation();
    std::set<std::string> hosts;
    for (const auto& part : parts) {
        if (!is_only_launcher(part.sighting)) hosts.insert(part.host->label());
    }
    job.hosts.assign(hosts.begin(), hosts.end());
    sort_hosts(job.hosts);
    if (job.launcher == "srun" || job.launcher == "sbatch") {
        // One task's plain number is that of its whole array, and so could not choose it.
        job.id = first.slurm_job;
        if (!first.array_task.empty()) job.id.replace(0, job.id.find('.'), first.array_task);
    } else if (job.launcher == chosen_launcher) {
        job.id = fmt::format("pid-{}", first.ranks.empty() ? 0 : first.ranks.front().pid);
    } else {
        // The same from whichever host the job is looked at.
        auto identity = first.keys.empty() ? "" : first.keys.front();
        if (!of_other_runs.empty() && !first.ranks.empty())
            identity += fmt::format("{}{}", join(job.hosts, ""), first.ranks.front().pid);
        job.id = fmt::format("{}-{:06x}", job.launcher, posix_checksum(identity) >> 8);
    }
    return job;
}

void agree_on_numbering(std::vector<Part>& sightings) {
    std::map<std::string, int> per_node;
    for (const auto& [host, sighting] : sightings) {
        if (!sighting.numbered_by_count) continue;
        for (const auto& key : sighting.keys) per_node[key] = std::max(per_node[key], sighting.local_size);
    }
    for (auto& [host, sighting] : sightings) {
        if (!sighting.numbered_by_count || sighting.local_size <= 0) continue;
        const int guess = sighting.local_size;
        for (const auto& key : sighting.keys)
            sighting.local_size = std::max(sighting.local_size, per_node[key]);
        for (auto& found : sighting.ranks) {
            const auto number = std::int64_t{found.rank} / guess * sighting.local_size + found.rank % guess;
            if (found.rank >= 0 && number < sighting.size) found.rank = static_cast<int>(number);
        }
    }
}

std::vector<FoundJob> catalog_jobs(std::vector<Part> sightings) {
    agree_on_numbering(sightings);
    // Launchers and rank 0 know a job under the most names, so they go first and the others join them.
    std::map<int, std::vector<const Part*>> rivals_by_rank;
    Joiner joiner;
    for (const auto& part : sightings) {
        if (is_only_launcher(part.sighting)) {
            joiner.join({&part});
        } else if (part.sighting.ranks.empty()) {
            rivals_by_rank[max_job_size + static_cast<int>(&part - sightings.data())] = {&part};
        } else {
            rivals_by_rank[precedence(part.sighting)].push_back(&part);
        }
    }
    for (const auto& [rank, rivals] : rivals_by_rank) joiner.join(rivals);
    auto jobs = joiner.finish();
    absorb_launchers(jobs);
    drop_weak(jobs);
    return jobs;
}

}  // namespace ranktop::fleet
