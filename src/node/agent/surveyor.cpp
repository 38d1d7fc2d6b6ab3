#include "node/agent/surveyor.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "node/discover/describe.hpp"
#include "node/discover/leads.hpp"

namespace ranktop::agent {
namespace {

bool share_one(const std::vector<std::string>& some, const std::vector<std::string>& others) {
    return std::ranges::find_first_of(some, others) != some.end();
}

uid_t user_for(const wire::Request& request) {
    if (!request.for_sudo_user) return ::geteuid();
    return parse_number<uid_t>(Environment::of_this_process().text("SUDO_UID")).value_or(::geteuid());
}

}  // namespace

std::vector<Sighting> Surveyor::survey(const wire::Request& request) {
    const auto pids = request.pid_machine == host_.machine ? request.pids : std::vector<int>{};
    table_.refresh(user_for(request), pids);
    const auto jobs = finder_.find(table_, pids);

    std::vector<Sighting> sightings;
    discover::LeadFinder lead_finder(host_);
    for (const auto& job : jobs) {
        auto& sighting = sightings.emplace_back(discover::describe(job, host_));
        // A launcher without ranks here has not got the keys that could match until it has been extended.
        const bool may_be_wanted = request.keys.empty() || request.accept_inner || job.tasks.empty() ||
                                   share_one(sighting.keys, request.keys);
        if (request.want_leads && may_be_wanted) lead_finder.extend(job, sighting);
    }
    if (auto chosen = sight_chosen(pids, sightings)) sightings.push_back(std::move(*chosen));
    if (!request.keys.empty()) keep_followed(sightings, request);
    return sightings;
}

std::optional<Sighting> Surveyor::sight_chosen(const std::vector<int>& pids,
                                               const std::vector<Sighting>& jobs) {
    Sighting sighting{.keys = {std::string(chosen_launcher)},
                      .launcher = std::string(chosen_launcher),
                      .size = pids.size()};
    sighting.local_size = *sighting.size;
    for (int rank = 0; rank < sighting.local_size; ++rank) {
        const auto* process = table_.find(pids[rank]);
        const auto launches = [&](const Sighting& job) {
            return std::ranges::count(job.launcher_pids, pids[rank]) > 0;
        };
        if (process == nullptr || std::ranges::any_of(jobs, launches)) continue;
        if (chosen_.try_emplace(process->pid(), process->stat.id()).first->second != process->stat.id())
            continue;
        if (sighting.ranks.empty()) sighting.commands = {quote_command(process->arguments)};
        sighting.ranks.push_back({rank, process->pid()});
    }
    if (sighting.ranks.empty()) return std::nullopt;
    return sighting;
}

void Surveyor::keep_followed(std::vector<Sighting>& sightings, const wire::Request& request) {
    // A job keeps its ranks though its key changes, as it does when its launcher dies.
    const auto was_followed = [&](RankPid rank) {
        return followed_.contains(table_.find(rank.pid)->stat.id());
    };
    const bool follows_pids = request.keys.front() == chosen_launcher;
    const auto is_followed = [&](const Sighting& sighting) {
        return share_one(sighting.keys, request.keys) ||
               (!follows_pids && std::ranges::any_of(sighting.ranks, was_followed));
    };
    const bool has_own_ranks = std::ranges::any_of(sightings, [&](const Sighting& sighting) {
        return !sighting.ranks.empty() && is_followed(sighting);
    });
    std::erase_if(sightings, [&](const Sighting& sighting) {
        const bool stands_in =
            request.accept_inner && !has_own_ranks && share_one(sighting.outer_keys, request.keys);
        return !stands_in && !is_followed(sighting);
    });
    followed_.clear();
    for (const auto& sighting : sightings) {
        for (const auto rank : sighting.ranks) followed_.insert(table_.find(rank.pid)->stat.id());
    }
}

}  // namespace ranktop::agent
