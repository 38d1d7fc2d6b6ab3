#include "analysis/cluster/limits.hpp"

#include <algorithm>
#include <map>

namespace ranktop::cluster {
namespace {

std::uint64_t use_of(const Job& job, std::string_view resource) {
    if (resource == "submitted") return job.tasks;
    if (!job.holds_nodes()) return 0;
    if (resource == "jobs") return 1;
    if (resource == "cpu") return job.cpus;
    if (resource == "node") return job.node_count;
    if (resource == "mem") return job.memory.value_or(0);
    return resource == "gpu" || (resource.starts_with("gpu:") && resource.substr(4) == job.gpu_type)
               ? job.gpus
               : 0;
}

/// Of the viewer's accounts, the one that is nearest to a limit counts.
std::uint64_t use_of(const Limit& limit, const std::vector<const Job*>& jobs, const Viewer& viewer) {
    std::map<std::string_view, std::uint64_t> by_account;
    for (const auto* job : jobs) {
        if (limit.scope == Limit::Scope::account && viewer.owns(*job)) by_account[job->account] = 0;
    }
    std::uint64_t most = 0;
    for (const auto* job : jobs) {
        if (const auto account = by_account.find(job->account); account != by_account.end()) {
            most = std::max(most, account->second += use_of(*job, limit.resource));
        } else if (limit.scope == Limit::Scope::everyone ||
                   (limit.scope == Limit::Scope::user && viewer.owns(*job))) {
            most += use_of(*job, limit.resource);
        }
    }
    return most;
}

/// A job counts against its own QOS and that of its partition.
std::map<std::string_view, std::vector<const Job*>> jobs_by_qos(const Cluster& cluster) {
    std::map<std::string_view, std::string_view> of_partition;
    for (const auto& partition : cluster.partitions) of_partition[partition.name] = partition.qos;
    std::map<std::string_view, std::vector<const Job*>> jobs;
    for (const auto& job : cluster.jobs) {
        if (job.phase == Phase::ended) continue;
        jobs[job.qos].push_back(&job);
        const auto second = of_partition.find(job.partition);
        if (second != of_partition.end() && !second->second.empty() && second->second != job.qos)
            jobs[second->second].push_back(&job);
    }
    return jobs;
}

}  // namespace

std::vector<LimitUse> limits_of(const Cluster& cluster, const Viewer& viewer) {
    std::vector<LimitUse> uses;
    if (cluster.qos.empty()) return uses;
    std::set<std::string_view> granted;
    for (const auto& grant : cluster.grants) {
        if (grant.user == viewer.user) granted.insert(grant.qos);
    }
    auto all_jobs = jobs_by_qos(cluster);
    for (const auto& qos : cluster.qos) {
        const auto& jobs = all_jobs[qos.name];
        if (!cluster.grants.empty() && !granted.contains(qos.name) &&
            std::ranges::none_of(jobs, [&](const Job* job) { return viewer.owns(*job); }))
            continue;
        for (const auto& limit : qos.limits) {
            uses.push_back({&qos, &limit});
            if (cluster.lists_jobs && limit.scope != Limit::Scope::job)
                uses.back().used = use_of(limit, jobs, viewer);
        }
    }
    return uses;
}

}  // namespace ranktop::cluster
