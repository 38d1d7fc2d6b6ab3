#include "node/agent/agent.hpp"

#include <algorithm>
#include <set>

namespace ranktop::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_children_per_rank = 256;
constexpr auto source_patience = 150ms;

std::vector<RankPid> wanted_ranks(const wire::Request& request, const std::vector<Sighting>& sightings) {
    RankSet narrowed;
    for (const auto range : request.ranks) narrowed.insert(range);
    std::vector<RankPid> ranks;
    for (const auto& sighting : sightings) {
        std::ranges::copy_if(sighting.ranks, std::back_inserter(ranks), [&](RankPid rank) {
            return narrowed.empty() || sighting.numbered_by_count || rank.rank == unnumbered_rank ||
                   narrowed.contains(rank.rank);
        });
    }
    return ranks;
}

}  // namespace

wire::Reply Agent::answer(const wire::Request& request) {
    const auto deadline = Clock::now() + std::chrono::milliseconds(request.budget_ms);
    wire::Reply reply{.sequence = request.sequence, .sightings = surveyor_.survey(request)};
    if (!request.keys.empty()) sample(request, deadline, reply);
    return reply;
}

void Agent::sample(const wire::Request& request, Deadline deadline, wire::Reply& reply) {
    std::set<int> rank_pids;
    for (const auto& sighting : reply.sightings) {
        for (const auto rank : sighting.ranks) rank_pids.insert(rank.pid);
    }
    const auto is_rank = [&](const discover::HostProcess& process) {
        return rank_pids.contains(process.pid());
    };

    // Each rank, followed by its children.
    const auto ranks = wanted_ranks(request, reply.sightings);
    std::vector<ProcessId> targets;
    std::vector<std::size_t> child_counts;
    for (const auto rank : ranks) {
        const auto& process = *surveyor_.table().find(rank.pid);
        auto children = process.descendants(is_rank);
        children.resize(std::min(children.size(), max_children_per_rank));
        targets.push_back(process.stat.id());
        for (const auto* child : children) targets.push_back(child->stat.id());
        child_counts.push_back(children.size());
    }

    auto processes =
        sampler_.sample(targets, {.may_stop = request.may_stop, .extras = request.extras}, deadline);
    if (request.want_source) {
        for (std::size_t i = 0; i < targets.size(); ++i) sources_.want(targets[i], processes[i]);
        reply.new_sources = sources_.take(std::min(deadline, Clock::now() + source_patience));
    }
    auto next = processes.begin();
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        auto process = std::move(*next++);
        for (std::size_t child = 0; child < child_counts[i]; ++child, ++next) {
            if (next->state != State::missing) process.children.push_back(std::move(*next));
        }
        reply.samples.push_back({ranks[i].pid, std::make_shared<const Process>(std::move(process))});
    }
}

}  // namespace ranktop::agent
