#include "node/agent/profile_service.hpp"

#include <algorithm>

namespace ranktop::agent {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_children_per_rank = 256;
constexpr auto source_patience = 100ms;
constexpr auto last_source_patience = 1s;

std::vector<profile::Target> targets_of(const Task& task, const ProfilePlan& plan) {
    std::vector<profile::Target> targets;
    for (const auto& family : task.families) {
        const int rank_pid = family.process->pid();
        targets.push_back({family.process->stat.id(), rank_pid});
        const auto count = std::min(family.children.size(), plan.children ? max_children_per_rank : 0);
        for (const auto* child : std::span(family.children).first(count))
            targets.push_back({child->stat.id(), rank_pid});
    }
    return targets;
}

}  // namespace

void ProfileService::serve(const Task& task, wire::Reply& reply) {
    if (task.request.profile.empty()) return profiler_.reset();
    const auto order = wire::decode_profile_order(task.request.profile);
    if (!order) return;
    if (!profiler_) profiler_.emplace(*order, task.request.may_stop);
    const auto batch = profiler_->update(*order, targets_of(task, order->plan));
    add_sources(task, batch, reply);
    reply.profile = encoder_.encode(batch);
}

// A call of mpi4py has no frame, so only the text of its line shows that a rank waits there.
void ProfileService::add_sources(const Task& task, const ProfileBatch& batch, wire::Reply& reply) {
    for (const auto& process : batch.processes) {
        const auto family = std::ranges::find(task.families, process.rank_pid,
                                              [](const Family& one) { return one.process->pid(); });
        if (family == task.families.end()) continue;
        Process stacks;
        for (const auto& thread : process.threads) {
            for (const auto& count : thread.counts) stacks.threads.push_back({.stack = count.stack});
        }
        sources_.want(family->process->stat.id(), stacks);
    }
    const auto patience = batch.last ? Duration(last_source_patience) : source_patience;
    std::ranges::move(sources_.take(std::min(task.deadline, Clock::now() + patience)),
                      std::back_inserter(reply.new_sources));
}

}  // namespace ranktop::agent
