#include "analysis/resources/gpu_use.hpp"

#include <algorithm>
#include <map>

#include "analysis/resources/figures.hpp"
#include "model/brief_lists.hpp"
#include "model/usage.hpp"

namespace ranktop {
namespace {

void add_share(GpuUse& use, int rank, const GpuShare& share) {
    if (use.ranks.empty()) use.percent = use.memory_bytes = 0;
    use.ranks.insert(rank);
    add_if_known(use.percent, share.percent);
    add_if_known(use.memory_bytes, share.memory_bytes);
    if (use.percent > 100) use.percent = 100;
}

}  // namespace

std::vector<GpuUse> gpu_use_of(const Snapshot& snapshot) {
    std::vector<GpuUse> uses;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
    for (const auto& [host, gpus] : snapshot.gpus) {
        for (const auto& gpu : gpus->gpus) {
            places[{host, gpu.id}] = uses.size();
            auto& use = uses.emplace_back(GpuUse{.host = host, .device = gpu});
            if (!gpus->problem && gpus->unmatched_processes == 0 && gpu.memory_total_bytes)
                use.percent = use.memory_bytes = 0;
        }
    }
    for (const auto& rank : snapshot.ranks) {
        if (!rank.usage) continue;
        for (const auto& share : rank.usage->gpus) {
            const auto place = places.find({rank.host, share.gpu});
            if (place != places.end()) add_share(uses[place->second], rank.number, share);
        }
    }
    return uses;
}

std::vector<Error> gpu_problems_of(const Snapshot& snapshot) {
    const Error unmatched{.cause =
                              "some processes on the GPUs cannot be matched by pid, as happens in a "
                              "container, so GPU figures may lack them",
                          .remedy =
                              "give the pid that nvidia-smi shows outside the container with --host-pid, or "
                              "go by the figures of the whole GPU"};
    std::vector<std::pair<Error, std::vector<std::string>>> hosts_by_problem;
    const auto note = [&](const Error& problem, const std::string& host) {
        auto entry = std::ranges::find(hosts_by_problem, problem,
                                       [](const auto& it) -> const Error& { return it.first; });
        if (entry == hosts_by_problem.end()) entry = hosts_by_problem.insert(entry, {problem, {}});
        entry->second.push_back(host);
    };
    for (const auto& [host, gpus] : snapshot.gpus) {
        if (gpus->problem) note(*gpus->problem, host);
        if (gpus->unmatched_processes > 0) note(unmatched, host);
    }
    std::vector<Error> problems;
    for (auto& [problem, hosts] : hosts_by_problem) {
        problem.cause = brief_hosts(hosts) + ": " + problem.cause;
        problems.push_back(std::move(problem));
    }
    return problems;
}

}  // namespace ranktop
