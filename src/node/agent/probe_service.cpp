#include "node/agent/probe_service.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "model/probe_report.hpp"
#include "model/probe_secrets.hpp"
#include "node/probe/report.hpp"
#include "wire/probe_codec.hpp"

namespace ranktop::agent {
namespace {

// Read before `main` raises it.
const auto first_open_file_limit = [] {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}();

/// Without what starting the agent has added.
Environment environment_of_login() {
    auto environment = Environment::of_this_process();
    environment.remove_prefixed(std::string(own_process_variable) + "=");
    return environment;
}

Fact report_for(const wire::ProbeOrder& order, const Task& task, const wire::Reply& reply) {
    std::vector<std::pair<int, std::size_t>> by_rank;
    by_rank.reserve(task.families.size());
    for (std::size_t i = 0; i < task.families.size(); ++i) by_rank.emplace_back(task.families[i].rank, i);
    std::ranges::sort(by_rank);
    probe::Wishes wishes{.python = order.python, .import_torch = order.import_torch};
    for (const auto& [rank, index] : by_rank)
        wishes.ranks.push_back(
            {task.families[index].process->stat.id(), reply.samples[index].process->python_version});

    auto report = probe::report_on_host(probe::own_viewpoint(environment_of_login()), wishes, task.deadline);
    if (wishes.ranks.empty() && report["limits"])
        report.at("limits").at("open_files").set("soft", first_open_file_limit);
    mask_secrets(report, order.salt);
    if (!order.full) keep_key_variables(report);
    return report;
}

}  // namespace

void ProbeService::serve(const Task& task, wire::Reply& reply) {
    if (task.request.probe.empty()) return;
    const auto order = wire::decode_probe_order(task.request.probe);
    if (!order) return;
    wire::ProbeAnswer answer;
    if (!order->clock_only) answer.facts = report_for(*order, task, reply);
    answer.clock_seconds = to_seconds(WallClock::now().time_since_epoch());
    reply.probe = wire::encode(answer);
}

}  // namespace ranktop::agent
