#include "analysis/cluster/fit.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"

namespace ranktop::cluster {
namespace {

using Use = Slot::Use;

bool is_mig_profile(std::string_view type) {
    return type.contains("g.") && type.ends_with("gb");
}

/// `a100` names `nvidia_a100-sxm4-80gb`, but neither `a1000` nor the slice `a100_1g.10gb`.
bool names_loosely(std::string_view wanted, std::string_view type) {
    const auto in_words = [](std::string_view text) {
        return " " + join(split_words(lower_case(text), "_- "), " ") + " ";
    };
    return in_words(type).contains(in_words(wanted)) && is_mig_profile(type) == is_mig_profile(wanted);
}

bool has_feature(const Node& node, std::string_view feature) {
    const auto features = lower_case(node.features);
    return std::ranges::count(split(features, ','), lower_case(feature)) > 0;
}

class Fitter {
public:
    Fitter(const Request& request, const Cluster& cluster, std::span<const NodeUse> nodes);

    [[nodiscard]] std::optional<Obstacle> obstacle_on(const NodeUse& use) const;
    [[nodiscard]] int count_gpus(const NodeUse& use, auto admitted) const;
    [[nodiscard]] int free_gpus(const NodeUse& use) const;
    [[nodiscard]] std::optional<std::int64_t> wait_for(const NodeUse& use) const;
    [[nodiscard]] bool is_open(const std::string& partition) const;

private:
    [[nodiscard]] std::optional<Obstacle> lasting_obstacle_on(const NodeUse& use) const;

    const Request& request_;
    Time now_;
    std::set<std::string_view> types_, closed_partitions_;
};

Fitter::Fitter(const Request& request, const Cluster& cluster, std::span<const NodeUse> nodes)
    : request_(request), now_(cluster.taken) {
    const auto totals = totals_by_type(nodes);
    for (const auto& total : totals) {
        if (request.type.empty() || lower_case(total.type) == lower_case(request.type))
            types_.insert(total.type);
    }
    const bool exact = !types_.empty();
    for (const auto& total : totals) {
        if (!exact && names_loosely(request.type, total.type)) types_.insert(total.type);
    }
    for (const auto& partition : cluster.partitions) {
        const bool too_long =
            request.seconds && partition.limit_seconds && request.seconds > partition.limit_seconds;
        if (too_long || (!partition.state.empty() && partition.state != "UP"))
            closed_partitions_.insert(partition.name);
    }
}

bool Fitter::is_open(const std::string& partition) const {
    return (request_.partition.empty() || partition == request_.partition) &&
           !closed_partitions_.contains(partition);
}

// Sites without typed GRES name the model in a feature.
int Fitter::count_gpus(const NodeUse& use, auto admitted) const {
    const bool by_feature = !request_.type.empty() && has_feature(*use.node, request_.type);
    return static_cast<int>(std::ranges::count_if(use.gpus, [&](const Slot& slot) {
        return admitted(slot) && (types_.contains(slot.type) || (slot.type.empty() && by_feature));
    }));
}

int Fitter::free_gpus(const NodeUse& use) const {
    return count_gpus(use, [](const Slot& slot) {
        return slot.use == Use::free || slot.use == Use::stranded || slot.use == Use::closed;
    });
}

std::optional<Obstacle> Fitter::lasting_obstacle_on(const NodeUse& use) const {
    const auto& node = *use.node;
    if ((!node.partitions.empty() || !request_.partition.empty()) &&
        std::ranges::none_of(node.partitions, [&](const std::string& name) { return is_open(name); }))
        return Obstacle::partition;
    if (!std::ranges::all_of(request_.features,
                             [&](const std::string& name) { return has_feature(node, name); }))
        return Obstacle::feature;
    const int gpus = count_gpus(use, [](const Slot&) { return true; });
    if (request_.gpus > 0 && gpus == 0) return Obstacle::type;
    if (gpus < request_.gpus || node.cpus.value_or(request_.cpus) < request_.cpus ||
        node.memory.value_or(request_.memory) < request_.memory)
        return Obstacle::too_small;
    return std::nullopt;
}

std::optional<Obstacle> Fitter::obstacle_on(const NodeUse& use) const {
    if (const auto lasting = lasting_obstacle_on(use)) return lasting;
    const bool in_reservation = use.reservation != nullptr && use.reservation->name == request_.reservation;
    if (request_.reservation.empty() ? use.condition != Condition::up
                                     : !in_reservation || use.condition > Condition::maintenance)
        return Obstacle::closed;
    if (use.coming != nullptr && request_.seconds && now_ + *request_.seconds > use.coming->start)
        return Obstacle::reservation_ahead;
    if ((request_.gpus > 0 && use.count(Use::unknown) > 0) || (request_.memory > 0 && !use.node->memory_used))
        return Obstacle::unknown;
    if (free_gpus(use) < request_.gpus) return Obstacle::gpus;
    if (use.free_cpus < request_.cpus) return Obstacle::cpus;
    // A request that names no memory is taken to need what any job with a GPU does.
    if (request_.memory == 0 && use.lack == NodeUse::Lack::memory && use.count(Use::free) < request_.gpus)
        return Obstacle::memory;
    if (use.node->memory > 0U && use.free_memory < std::max<std::uint64_t>(request_.memory, 1))
        return Obstacle::memory;
    return std::nullopt;
}

std::optional<std::int64_t> Fitter::wait_for(const NodeUse& use) const {
    std::vector<std::pair<std::int64_t, const Holding*>> endings;
    for (const auto& holding : use.holdings) {
        const auto left = holding.job->left_seconds();
        if (left && holding.job->phase == Phase::running) endings.emplace_back(*left, &holding);
    }
    std::ranges::sort(endings);
    int gpus = free_gpus(use);
    std::int64_t cpus = use.free_cpus;
    auto memory = use.free_memory;
    for (const auto& [left, holding] : endings) {
        gpus += count_gpus(
            use, [job = holding->job](const Slot& slot) { return slot.job == job && slot.use == Use::held; });
        cpus += holding->cpus;
        memory += holding->memory;
        if (gpus >= request_.gpus && cpus >= request_.cpus && memory >= request_.memory) return left;
    }
    return std::nullopt;
}

/// A job stays within one partition. Nodes of which no partition is known count as one without a name.
class Waits {
public:
    void add(const Fitter& fitter, const Node& node, std::int64_t seconds) {
        if (node.partitions.empty()) by_partition_[""].push_back(seconds);
        for (const auto& partition : node.partitions) {
            if (fitter.is_open(partition)) by_partition_[partition].push_back(seconds);
        }
    }

    void conclude(std::size_t nodes, Fit& fit) {
        for (auto& [partition, waits] : by_partition_) {
            if (waits.size() < nodes) continue;
            std::ranges::sort(waits);
            const auto wait = waits[nodes - 1];
            fit.wait_seconds = std::min(fit.wait_seconds.value_or(wait), wait);
            fit.fits = fit.fits || wait == now;
            if (wait == now && !partition.empty()) fit.partitions.emplace_back(partition);
        }
        if (fit.fits) fit.wait_seconds.reset();
    }

    static constexpr std::int64_t now = -1;

private:
    std::map<std::string_view, std::vector<std::int64_t>> by_partition_;
};

}  // namespace

std::string_view to_string(Obstacle obstacle) {
    constexpr std::array names{"partition",         "feature", "type", "too_small", "unavailable",
                               "reservation_ahead", "unknown", "gpus", "cpus",      "memory"};
    return names.at(static_cast<std::size_t>(obstacle));
}

Fit fit_of(const Request& request, const Cluster& cluster, std::span<const NodeUse> nodes) {
    const Fitter fitter(request, cluster, nodes);
    Fit fit;
    Waits waits;
    for (const auto& use : nodes) {
        const auto obstacle = fitter.obstacle_on(use);
        if (use.condition == Condition::up && (!obstacle || obstacle >= Obstacle::too_small))
            fit.scattered_gpus +=
                fitter.count_gpus(use, [](const Slot& slot) { return slot.use == Use::free; });
        if (!obstacle) {
            fit.places.push_back({&use, fitter.free_gpus(use)});
            waits.add(fitter, *use.node, Waits::now);
            continue;
        }
        ++fit.obstacles[*obstacle];
        const auto wait = obstacle >= Obstacle::gpus ? fitter.wait_for(use) : std::nullopt;
        if (wait) waits.add(fitter, *use.node, *wait);
    }
    std::ranges::sort(fit.places, {}, [](const Fit::Place& place) {
        return std::tuple(place.free_gpus, place.node->free_cpus, place.node);
    });
    waits.conclude(request.nodes, fit);
    return fit;
}

}  // namespace ranktop::cluster
