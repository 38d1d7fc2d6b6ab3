#include "view/cluster/scene.hpp"

#include <algorithm>
#include <array>

namespace ranktop::cluster {
namespace {

constexpr Style own_style{Ink::odd, true};

/// Neighbours differ most, and the greens, which are near the colour of free GPUs, come late.
Style nth_style(std::size_t number) {
    constexpr std::array<int, file_ink_count> order{0, 2, 4, 5, 6, 7, 1, 3};
    if (number >= order.size()) return {};
    return {static_cast<Ink>(static_cast<int>(Ink::first_file) + order.at(number))};
}

bool is_in(const Node& node, const Patterns& partitions) {
    return partitions.empty() || std::ranges::any_of(node.partitions, [&](const std::string& name) {
               return partitions.admit(name);
           });
}

}  // namespace

Scene::Scene(std::shared_ptr<const Cluster> shown, const Settings& settings)
    : cluster(std::move(shown)),
      nodes(occupancy_of(*cluster, settings.needs)),
      limits(limits_of(*cluster, settings.viewer)),
      settings_(&settings) {
    std::erase_if(nodes, [&](const NodeUse& use) { return !is_in(*use.node, settings.filter.partitions); });
    types = totals_by_type(nodes);
    for (const auto& use : nodes) {
        for (const auto& slot : use.gpus) all_gpus.add(slot);
    }
    for (const auto& group : settings.groups)
        groups.push_back({.name = group.name, .style = nth_style(groups.size())});

    std::vector<const Job*> jobs;
    for (const auto& job : cluster->jobs) {
        if (!settings.filter.partitions.admit(job.partition)) continue;
        jobs.push_back(&job);
        running += job.phase == Phase::running ? 1 : 0;
        suspended += job.phase == Phase::suspended ? 1 : 0;
        pending += job.phase == Phase::pending ? job.tasks : 0;
        for (std::size_t index = 0; index < groups.size() && job.holds_nodes(); ++index) {
            if (!settings.groups[index].admits(job, settings.viewer)) continue;
            groups[index].gpus += job.gpus;
            groups[index].cpus += job.cpus;
        }
    }
    users = totals_by_user(jobs);
    for (const auto& user : users) {
        const auto number = groups.size() + user_styles_.size();
        if (number >= file_ink_count || user.running == 0) break;
        if (style_of(*user.any_job) == Style{}) user_styles_.emplace(user.user, nth_style(number));
    }
}

Style Scene::style_of(const Job& job) const {
    if (is_mine(job)) return own_style;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        if (settings_->groups[index].admits(job, settings_->viewer)) return groups[index].style;
    }
    const auto found = user_styles_.find(job.user);
    return found == user_styles_.end() ? Style{} : found->second;
}

std::vector<const Job*> Scene::select(std::span<const Filter* const> filters, Order order) const {
    std::vector<const Job*> jobs;
    for (const auto& job : cluster->jobs) {
        const auto admits = [&](const Filter* filter) {
            return filter == nullptr || filter->admits(job, settings_->viewer);
        };
        if (admits(&settings_->filter) && std::ranges::all_of(filters, admits)) jobs.push_back(&job);
    }
    sort_jobs(jobs, order, settings_->viewer);
    return jobs;
}

const Filter* choice_named(const Settings& settings, std::string_view name) {
    static const Filter me{.name = "me", .mine = true};
    const auto found = std::ranges::find(settings.choices, name, &Filter::name);
    if (found != settings.choices.end()) return &*found;
    return name == me.name ? &me : nullptr;
}

}  // namespace ranktop::cluster
