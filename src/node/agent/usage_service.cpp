#include "node/agent/usage_service.hpp"

#include <map>
#include <set>

#include "node/usage/pss_meter.hpp"
#include "node/usage/tree_meter.hpp"

namespace ranktop::agent {
namespace {

/// A rank that could be measured.
struct Measured {
    wire::RankSample* sample;
    usage::TreeMeter* meter;
    std::vector<ProcessId> members;
    Usage usage;
};

std::vector<ProcessId> members_of(const Family& family) {
    std::vector members{family.process->stat.id()};
    for (const auto* child : family.children) members.push_back(child->stat.id());
    return members;
}

}  // namespace

struct UsageService::Meters {
    std::vector<Measured> measure_trees(const Task& task, wire::Reply& reply) {
        std::vector<Measured> ranks;
        auto earlier = std::exchange(trees, {});
        for (std::size_t i = 0; i < task.families.size(); ++i) {
            const auto id = task.families[i].process->stat.id();
            trees.insert(earlier.extract(id));
            auto& meter = trees[id];
            auto members = members_of(task.families[i]);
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

    std::map<ProcessId, usage::TreeMeter> trees;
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
    for (auto& rank : ranks) rank.sample->usage = std::make_shared<const Usage>(std::move(rank.usage));
}

}  // namespace ranktop::agent
