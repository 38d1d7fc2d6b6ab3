#include "fleet/selection.hpp"

#include "base/shell.hpp"
#include "base/text.hpp"
#include "model/host_list.hpp"

namespace ranktop::fleet {
namespace {

using Part = FoundJob::Part;

bool follows_placement(const Part& part, const std::vector<RankHost>& placement) {
    return std::ranges::all_of(part.sighting.ranks, [&](RankPid found) {
        const auto placed = std::ranges::lower_bound(placement, found.rank, {}, &RankHost::rank);
        if (found.rank == unnumbered_rank) return true;
        if (placed == placement.end() || placed->rank != found.rank) return false;
        return placed->host.empty() || part.host->answers_to(placed->host);
    });
}

}  // namespace

bool runs_command(const FoundJob& job, std::string_view text) {
    const auto has_text = [&](const std::string& command) {
        return command.contains(text) ||
               join(split_command(command).value_or(std::vector<std::string>{}), " ").contains(text);
    };
    return text.empty() || job.any_part([&](const Part& part) {
        return std::ranges::any_of(part.sighting.commands, has_text);
    });
}

bool is_in_step(const FoundJob& job, const std::vector<slurm::Allocation>& allocations,
                const std::string& step) {
    return job.any_part([&](const Part& part) {
        if (part.sighting.slurm_job.empty()) return false;
        const auto& id = part.sighting.allocation;
        const bool in_step =
            step.empty() || part.sighting.slurm_job == (step == "batch" ? id : id + '.' + step);
        return in_step && std::ranges::count(allocations, id, &slurm::Allocation::id) > 0;
    });
}

bool is_on_hosts(const FoundJob& job, const std::vector<const Host*>& hosts) {
    std::set<const Host*> reached;
    std::vector<const Host*> troubled;
    for (const auto* host : hosts) {
        reached.insert(&host->itself());
        if (host->itself().reply() == nullptr) troubled.push_back(host);
    }
    return job.any_part([&](const Part& part) {
        if (reached.contains(part.host)) return true;
        if (troubled.empty()) return false;
        const auto leads =
            expand_hosts(join(part.sighting.leads.hosts, ",")).value_or(std::vector<std::string>{});
        return std::ranges::any_of(troubled, [&](const Host* host) {
            return std::ranges::any_of(leads,
                                       [&](const std::string& name) { return host->answers_to(name); });
        });
    });
}

void keep_matching_rankfile(std::vector<FoundJob>& jobs, const Selection& selection) {
    const auto was_given_it = [&](const FoundJob& job) {
        return job.any_part([&](const Part& part) {
            return !selection.rankfile.empty() && part.sighting.rankfile == selection.rankfile;
        });
    };
    std::erase_if(jobs, [&](const FoundJob& job) {
        return !was_given_it(job) &&
               job.any_part([&](const Part& part) { return !follows_placement(part, selection.placement); });
    });
    prefer(jobs, was_given_it);
    prefer(jobs,
           [&](const FoundJob& job) { return job.size() == static_cast<int>(selection.placement.size()); });
}

}  // namespace ranktop::fleet
