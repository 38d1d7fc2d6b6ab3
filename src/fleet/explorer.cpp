#include "fleet/explorer.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/host_list.hpp"

namespace ranktop::fleet {
namespace {

using namespace std::chrono_literals;

constexpr auto lead_interval = 100ms;
constexpr auto allocation_lifetime = 30s;

std::vector<std::string> collect(const FoundJob& job, std::vector<std::string> Leads::* kind) {
    std::vector<std::string> names;
    std::set<std::string_view> seen_leads;
    std::set<std::string> seen;
    for (const auto& part : job.parts) {
        for (const auto& lead : part.sighting.leads.*kind) {
            if (names.size() >= max_hosts || !seen_leads.insert(lead).second) continue;
            for (auto& name : expand_hosts(lead).value_or(std::vector<std::string>{})) {
                if (seen.insert(name).second) names.push_back(std::move(name));
            }
        }
    }
    return names;
}

}  // namespace

std::vector<FoundJob> Explorer::explore(const std::function<std::vector<FoundJob>()>& gather,
                                        const std::function<bool(const std::vector<FoundJob>&)>& enough,
                                        Deadline deadline) {
    while (true) {
        // Gathering takes time for each host, in which no answer is read.
        const bool settled =
            fleet_.wait(std::min(deadline, Clock::now() + lead_interval + std::ssize(fleet_.hosts()) * 40us));
        auto jobs = gather();
        if (enough(jobs) || fleet_.loop().stopped()) return jobs;
        bool started = false;
        const bool guess = may_guess();
        for (const auto& job : jobs) {
            if (!job.is_located()) started = follow(job, guess, deadline) || started;
        }
        // Following leads runs the loop, so more may have been heard since.
        if (Clock::now() >= deadline || (settled && !started)) return gather();
    }
}

// Not while a host that is likely to hold the missing ranks may still answer.
bool Explorer::may_guess() const {
    const auto long_ago = Clock::now() - fleet_.timeout() / 2;
    return std::ranges::none_of(
        fleet_.hosts(), [&](const Host& host) { return host.failures == 0 && host.owing_since > long_ago; });
}

bool Explorer::follow(const FoundJob& job, bool guess, Deadline deadline) {
    if (visit_slurm_job(job.slurm_allocation(), deadline) || visit(collect(job, &Leads::hosts))) return true;
    if (!guess) return false;
    return visit(names_of(collect(job, &Leads::peers), deadline)) || visit(collect(job, &Leads::candidates));
}

bool Explorer::visit(const std::vector<std::string>& names) {
    const auto before = fleet_.hosts().size();
    std::vector<const Host*> hosts;
    hosts.reserve(names.size());
    for (const auto& name : names) hosts.push_back(&fleet_.reach(name));
    return note(hosts, before);
}

bool Explorer::visit(const slurm::Allocation& allocation) {
    if (!allocation.is_heterogeneous()) {
        allocations_.try_emplace(allocation.id, std::vector{allocation}, std::nullopt, false,
                                 Clock::now() + allocation_lifetime);
    }
    const auto before = fleet_.hosts().size();
    return note(fleet_.reach(allocation), before);
}

bool Explorer::note(const std::vector<const Host*>& hosts, std::size_t hosts_before) {
    visited_.insert(hosts.begin(), hosts.end());
    return fleet_.hosts().size() > hosts_before;
}

std::vector<const Host*> Explorer::visited() const {
    std::set<const Host*> hosts;
    for (const auto* host : visited_) hosts.insert(&host->itself());
    return {hosts.begin(), hosts.end()};
}

bool Explorer::visit_slurm_job(const std::string& id, Deadline deadline) {
    if (!parse_number<unsigned>(id)) return false;
    bool started = false;
    for (const auto& component : look_up(id, deadline).components) started = visit(component) || started;
    return started;
}

const Explorer::KnownAllocation& Explorer::look_up(const std::string& id, Deadline deadline) {
    auto& known = allocations_[id];
    // The end of a job shows first as the failure of its agents.
    const auto asked_at = known.fresh_until - allocation_lifetime;
    const bool agents_failed =
        Clock::now() > asked_at + 1s && std::ranges::any_of(fleet_.hosts(), [&](const Host& host) {
            return !host.allocation.empty() && host.failed_at > asked_at;
        });
    if (known.ended || (Clock::now() < known.fresh_until && !agents_failed)) return known;

    auto jobs =
        slurm::jobs_with_id(fleet_.loop(), id, std::min(deadline, Clock::now() + fleet_.timeout() / 3));
    known.fresh_until = Clock::now() + allocation_lifetime;
    known.error = jobs ? std::nullopt : std::optional(jobs.error());
    if (!jobs) return known;
    // The other tasks of an array come with the one that bears the array's number.
    std::erase_if(*jobs, [&](const slurm::Allocation& job) {
        return (job.id != id && !job.is_heterogeneous()) || !job.has_processes();
    });
    known.components = std::move(*jobs);
    known.ended = known.components.empty();
    return known;
}

std::optional<Error> Explorer::slurm_error(const std::string& id) const {
    const auto known = allocations_.find(id);
    return known == allocations_.end() || !known->second.components.empty() ? std::nullopt
                                                                            : known->second.error;
}

bool Explorer::allocation_has_ended(const std::string& id) const {
    const auto known = allocations_.find(id);
    return known != allocations_.end() && known->second.ended;
}

// Names suit the user's ssh configuration and known hosts better than addresses do. getent looks them up,
// because unlike the C library it can be given a deadline.
std::vector<std::string> Explorer::names_of(const std::vector<std::string>& addresses, Deadline deadline) {
    for (const auto& host : fleet_.hosts()) {
        if (!host.identity) continue;
        for (const auto& address : host.identity->addresses) name_of_address_.try_emplace(address, host.name);
    }
    Command lookup{.words = {"getent", "hosts"}};
    for (const auto& address : addresses) {
        if (name_of_address_.try_emplace(address, address).second) lookup.words.push_back(address);
    }
    if (lookup.words.size() > 2) {
        const auto result = run_command(fleet_.loop(), lookup, std::min(deadline, Clock::now() + 1s));
        const auto output = result ? result->output : "";
        for (const auto line : split(output, '\n')) {
            const auto words = split_words(line);
            if (words.size() >= 2 && is_host_name(words[1]))
                name_of_address_[std::string(words[0])] = words[1];
        }
    }
    std::vector<std::string> names;
    names.reserve(addresses.size());
    for (const auto& address : addresses) names.push_back(name_of_address_[address]);
    return names;
}

}  // namespace ranktop::fleet
