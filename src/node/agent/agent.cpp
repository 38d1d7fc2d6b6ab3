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
    const Task task{request, find_families(request, reply.sightings), deadline, surveyor_.table()};
    if (!request.keys.empty()) sample(task, reply);
    comm_.serve(task, reply);
    usage_.serve(task, reply);
    profile_.serve(task, reply);
    probe_.serve(task, reply);
    return reply;
}

std::vector<Family> Agent::find_families(const wire::Request& request,
                                         const std::vector<Sighting>& sightings) {
    if (request.keys.empty()) return {};
    std::set<int> rank_pids;
    for (const auto& sighting : sightings) {
        for (const auto rank : sighting.ranks) rank_pids.insert(rank.pid);
    }
    const auto is_rank = [&](const discover::HostProcess& process) {
        return rank_pids.contains(process.pid());
    };

    std::vector<Family> families;
    for (const auto rank : wanted_ranks(request, sightings)) {
        const auto* process = surveyor_.table().find(rank.pid);
        families.push_back({rank.rank, process, process->descendants(is_rank)});
    }
    return families;
}

void Agent::sample(const Task& task, wire::Reply& reply) {
    const auto& request = task.request;
    const auto read_children = [&](const Family& family) {
        return std::span(family.children)
            .first(std::min(family.children.size(), request.want_stacks ? max_children_per_rank : 0));
    };
    std::vector<ProcessId> targets;
    for (const auto& family : task.families) {
        targets.push_back(family.process->stat.id());
        for (const auto* child : read_children(family)) targets.push_back(child->stat.id());
    }

    auto processes = sampler_.sample(
        targets, {.may_stop = request.may_stop, .want_stacks = request.want_stacks, .extras = request.extras},
        task.deadline);
    if (request.want_source) {
        for (std::size_t i = 0; i < targets.size(); ++i) sources_.want(targets[i], processes[i]);
        reply.new_sources = sources_.take(std::min(task.deadline, Clock::now() + source_patience));
    }
    auto next = processes.begin();
    for (const auto& family : task.families) {
        auto process = std::move(*next++);
        for (auto left = read_children(family).size(); left > 0; --left, ++next) {
            if (next->state != State::missing) process.children.push_back(std::move(*next));
        }
        reply.samples.push_back({family.process->pid(), std::make_shared<const Process>(std::move(process))});
    }
}

}  // namespace ranktop::agent
