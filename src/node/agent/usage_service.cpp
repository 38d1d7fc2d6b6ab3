#include "node/agent/usage_service.hpp"

#include <map>
#include <set>

#include "node/usage/gpu_meter.hpp"
#include "node/usage/pss_meter.hpp"
#include "node/usage/tree_meter.hpp"

namespace ranktop::agent {
namespace {

using namespace std::chrono_literals;

// A verdict needs only the GPUs' health, and may ask ten times a second.
constexpr Duration max_gpu_age_for_usage = 50ms;
constexpr Duration max_gpu_age_for_evidence = 2s;
// A request without stacks is one of many at fixed times, and the next can bring what is late.
constexpr Duration gpu_patience_of_a_series = 250ms;

/// A rank that could be measured.
struct Measured {
    wire::RankSample* sample;
    usage::TreeMeter* meter;
    std::vector<ProcessId> members;
    Usage usage;
};

std::set<int> pids_in_families(const Task& task) {
    std::set<int> pids;
    for (const auto& family : task.families) {
        pids.insert(family.process->pid());
        for (const auto* child : family.children) pids.insert(child->pid());
    }
    return pids;
}

/// A descendant stays in the tree when its parent ends, though the kernel then hands it to init.
std::vector<ProcessId> members_of(const Family& family, usage::TreeMeter& meter,
                                  const discover::ProcessTable& table, std::set<int>& taken) {
    std::vector members{family.process->stat.id()};
    for (const auto* child : family.children) members.push_back(child->stat.id());
    const auto is_taken = [&](const discover::HostProcess& process) {
        return !taken.insert(process.pid()).second;
    };
    for (const auto& [id, known] : meter.members()) {
        const auto* orphan = table.find(id.pid);
        if (orphan == nullptr || orphan->stat.id() != id || is_taken(*orphan)) continue;
        members.push_back(id);
        for (const auto* child : orphan->descendants(is_taken)) members.push_back(child->stat.id());
    }
    return members;
}

/// One for each chosen process, in order; or else all of them for the first.
std::set<int> host_pids_of(int pid, const wire::Request& request) {
    std::set<int> host_pids;
    const bool in_pairs = request.host_pids.size() == request.pids.size();
    for (std::size_t i = 0; i < request.host_pids.size() && !request.pids.empty(); ++i) {
        if (request.pids[in_pairs ? i : 0] == pid) host_pids.insert(request.host_pids[i]);
    }
    return host_pids;
}

}  // namespace

struct UsageService::Meters {
    std::vector<Measured> measure_trees(const Task& task, wire::Reply& reply) {
        std::vector<Measured> ranks;
        auto earlier = std::exchange(trees, {});
        auto taken = pids_in_families(task);
        for (std::size_t i = 0; i < task.families.size(); ++i) {
            const auto id = task.families[i].process->stat.id();
            trees.insert(earlier.extract(id));
            auto& meter = trees[id];
            auto members = members_of(task.families[i], meter, task.table, taken);
            if (auto usage = meter.measure(members))
                ranks.push_back({&reply.samples[i], &meter, std::move(members), std::move(*usage)});
        }
        return ranks;
    }

    void add_pss(std::vector<Measured>& ranks, Deadline deadline) {
        std::vector<usage::PssMeter::Tree> wanted;
        wanted.reserve(ranks.size());
        for (const auto& rank : ranks) wanted.push_back({rank.members, rank.usage.rss_bytes});
        const auto values = pss.measure(wanted, deadline);
        for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i].usage.pss_bytes = values[i];
    }

    std::shared_ptr<const HostGpus> add_gpus(std::vector<Measured>& ranks, const Task& task) {
        std::vector<usage::GpuMeter::Tree> wanted;
        wanted.reserve(ranks.size());
        for (auto& rank : ranks)
            wanted.push_back({rank.meter, host_pids_of(rank.sample->pid, task.request), &rank.usage.gpus});
        const auto& request = task.request;
        const auto deadline = request.want_stacks
                                  ? task.deadline
                                  : std::min(task.deadline, Clock::now() + gpu_patience_of_a_series);
        return gpus.measure(wanted, request.extras.usage ? max_gpu_age_for_usage : max_gpu_age_for_evidence,
                            deadline);
    }

    std::map<ProcessId, usage::TreeMeter> trees;
    usage::GpuMeter gpus;
    usage::PssMeter pss;
};

UsageService::UsageService() : meters_(std::make_unique<Meters>()) {}
UsageService::~UsageService() = default;

void UsageService::serve(const Task& task, wire::Reply& reply) {
    const auto& extras = task.request.extras;
    if (task.request.keys.empty() || (!extras.usage && !extras.evidence)) return;
    auto ranks = meters_->measure_trees(task, reply);
    if (extras.evidence) {
        usage::TcpTraffic traffic;
        for (auto& rank : ranks) rank.usage.processes = rank.meter->evidence(*rank.sample->process, traffic);
    }
    if (extras.usage) meters_->add_pss(ranks, task.deadline);
    reply.gpus = meters_->add_gpus(ranks, task);
    for (auto& rank : ranks) rank.sample->usage = std::make_shared<const Usage>(std::move(rank.usage));
}

}  // namespace ranktop::agent
