#include "analysis/cluster/occupancy.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/text.hpp"
#include "model/host_list.hpp"

namespace ranktop::cluster {
namespace {

using Use = Slot::Use;

class NodeIndex {
public:
    explicit NodeIndex(std::vector<NodeUse>& nodes) {
        for (auto& use : nodes) by_name_.emplace(use.node->name, &use);
    }

    /// One for each host of the list; null for a host that is not among the nodes.
    [[nodiscard]] std::vector<NodeUse*> find(const std::string& list) const {
        if (const auto found = by_name_.find(list); found != by_name_.end()) return {found->second};
        std::vector<NodeUse*> nodes;
        for (const auto& host : expand_hosts(list).value_or(std::vector<std::string>())) {
            const auto found = by_name_.find(host);
            nodes.push_back(found == by_name_.end() ? nullptr : found->second);
        }
        return nodes;
    }

private:
    std::unordered_map<std::string_view, NodeUse*> by_name_;
};

/// For a job whose shares are not known.
void spread_evenly(const Job& job, const std::vector<NodeUse*>& nodes) {
    const int count = std::max(job.node_count, static_cast<int>(nodes.size()));
    for (int index = 0; index < std::ssize(nodes); ++index) {
        if (nodes[index] == nullptr) continue;
        const auto part_of = [&](int total) { return (total / count) + (index < total % count ? 1 : 0); };
        Holding holding{&job, part_of(job.cpus), job.memory.value_or(0) / count};
        const auto type = job.gpu_type.contains(',') ? "" : job.gpu_type;
        if (job.gpus > 0) holding.gres.push_back({Gres::Kind::gpu, type, part_of(job.gpus)});
        if (job.shards > 0) holding.gres.push_back({Gres::Kind::shard, "", part_of(job.shards)});
        nodes[index]->holdings.push_back(std::move(holding));
    }
}

void place_job(const Job& job, const NodeIndex& index) {
    if (job.shares.empty()) return spread_evenly(job, index.find(job.nodes));
    for (const auto& share : job.shares) {
        for (auto* use : index.find(share.nodes)) {
            if (use != nullptr) use->holdings.push_back({&job, share.cpus, share.memory, share.gres});
        }
    }
}

void place_reservation(const Reservation& reservation, Time now, const NodeIndex& index) {
    const auto nodes = index.find(reservation.nodes);
    const auto count = std::max<std::int64_t>(std::ssize(nodes), 1);
    std::int64_t usable_cpus = 0;
    for (const auto* use : nodes)
        usable_cpus += use == nullptr ? 0 : use->node->cpus.value_or(0) - use->node->system_cpus;
    const bool single_cores =
        !reservation.maintenance && reservation.cpus > 0 && reservation.cpus < usable_cpus;
    for (auto* use : nodes) {
        if (use == nullptr) continue;
        const bool active = reservation.active_at(now);
        if (single_cores && !use->node->state.contains("RESERVED")) {
            if (active) use->reserved_cpus += static_cast<int>((reservation.cpus + count - 1) / count);
        } else if (active) {
            if (use->reservation == nullptr || reservation.maintenance) use->reservation = &reservation;
        } else if (reservation.start > now &&
                   (use->coming == nullptr || reservation.start < use->coming->start)) {
            use->coming = &reservation;
        }
    }
}

Condition condition_of(const NodeUse& use) {
    const auto words = split(use.node->state, '+');
    const auto has = [&](std::initializer_list<std::string_view> wanted) {
        return std::ranges::find_first_of(words, wanted) != words.end();
    };
    if (has({"DOWN", "NOT_RESPONDING", "FAIL", "FUTURE", "UNKNOWN", "INVALID_REG", "ERROR"}))
        return Condition::down;
    if (has({"DRAIN", "REBOOT_ISSUED"})) {
        const bool busy = has({"MIXED", "ALLOCATED", "COMPLETING"}) || !use.holdings.empty();
        return busy ? Condition::draining : Condition::drained;
    }
    if (has({"MAINTENANCE"}) || (use.reservation != nullptr && use.reservation->maintenance))
        return Condition::maintenance;
    return has({"RESERVED"}) || use.reservation != nullptr ? Condition::reserved : Condition::up;
}

void count_what_is_free(NodeUse& use) {
    const auto& node = *use.node;
    const int unstated_cpus = node.state.starts_with("ALLOCATED") ? node.cpus.value_or(0) : 0;
    use.free_cpus = std::max(
        node.cpus.value_or(0) - node.system_cpus - node.cpus_used.value_or(unstated_cpus) - use.reserved_cpus,
        0);
    const auto taken = node.system_memory + node.memory_used.value_or(0);
    use.free_memory = std::max(node.memory.value_or(0), taken) - taken;
}

void mark_stranded(NodeUse& use, const GpuNeeds& needs) {
    const auto& node = *use.node;
    std::int64_t usable = std::ssize(use.gpus);
    if (node.cpus && needs.cpus > 0 && use.free_cpus / needs.cpus < usable) {
        usable = use.free_cpus / needs.cpus;
        use.lack = NodeUse::Lack::cpus;
    }
    // A small node is not held to more than it was built to give.
    const auto memory_each = std::min(needs.memory, node.memory.value_or(0) / use.gpus.size() / 2);
    if (memory_each > 0 && static_cast<std::int64_t>(use.free_memory / memory_each) < usable) {
        usable = static_cast<std::int64_t>(use.free_memory / memory_each);
        use.lack = NodeUse::Lack::memory;
    }
    for (auto& slot : use.gpus) {
        if (slot.use == Use::free && --usable < 0) slot.use = Use::stranded;
    }
    if (usable >= 0) use.lack = NodeUse::Lack::nothing;
}

void judge_gpus(NodeUse& use, bool lists_jobs, const GpuNeeds& needs) {
    use.gpus = assign_slots(*use.node, use.holdings);
    // Jobs can stand in for a node that does not say what is in use, if they are there.
    const bool known = use.node->gres_used || (lists_jobs && !use.holdings.empty());
    for (auto& slot : use.gpus) {
        if (slot.use != Use::free) continue;
        if (!known) slot.use = Use::unknown;
        if (known && use.condition != Condition::up) slot.use = Use::closed;
    }
    if (!use.gpus.empty()) mark_stranded(use, needs);
}

}  // namespace

std::string_view to_string(Condition condition) {
    constexpr std::array names{"up", "reserved", "maintenance", "draining", "drained", "down"};
    return names.at(static_cast<std::size_t>(condition));
}

int NodeUse::count(Slot::Use use) const {
    return static_cast<int>(std::ranges::count(gpus, use, &Slot::use));
}

std::string NodeUse::why_closed() const {
    if (condition > Condition::maintenance || reservation == nullptr) {
        if (!node->reason.empty() || condition != Condition::down) return node->reason;
        return node->state.contains("NOT_RESPONDING") ? "not responding" : "";
    }
    if (reservation->maintenance || reservation->users.empty()) return reservation->name;
    return reservation->name + ", for " + reservation->users;
}

void GpuTotals::add(const Slot& slot) {
    constexpr std::array counts{&GpuTotals::free,   &GpuTotals::stranded, &GpuTotals::held,
                                &GpuTotals::shared, &GpuTotals::closed,   &GpuTotals::unknown};
    ++total;
    ++(this->*counts.at(static_cast<std::size_t>(slot.use)));
    if (slot.use == Use::held && slot.job == nullptr) ++hidden;
}

std::vector<NodeUse> occupancy_of(const Cluster& cluster, const GpuNeeds& needs) {
    std::vector<NodeUse> nodes;
    nodes.reserve(cluster.nodes.size());
    for (const auto& node : cluster.nodes) nodes.push_back({.node = &node});
    if (nodes.empty()) return nodes;
    const NodeIndex index(nodes);
    for (const auto& job : cluster.jobs) {
        if (job.holds_nodes()) place_job(job, index);
    }
    for (const auto& reservation : cluster.reservations) place_reservation(reservation, cluster.taken, index);
    for (auto& use : nodes) {
        use.condition = condition_of(use);
        count_what_is_free(use);
        judge_gpus(use, cluster.lists_jobs, needs);
    }
    return nodes;
}

std::vector<GpuTotals> totals_by_type(std::span<const NodeUse> nodes) {
    std::vector<GpuTotals> totals;
    std::unordered_map<std::string_view, std::size_t> places;
    for (const auto& use : nodes) {
        for (const auto& slot : use.gpus) {
            const auto [place, added] = places.try_emplace(slot.type, totals.size());
            if (added) totals.push_back({.type = slot.type});
            totals[place->second].add(slot);
        }
    }
    return totals;
}

std::vector<UserTotals> totals_by_user(std::span<const Job* const> jobs) {
    std::vector<UserTotals> totals;
    std::unordered_map<std::string_view, std::size_t> places;
    for (const auto* job : jobs) {
        if (job->phase == Phase::ended) continue;
        const auto [place, added] = places.try_emplace(job->user, totals.size());
        if (added) totals.push_back({job->user, job});
        auto& user = totals[place->second];
        if (job->holds_nodes()) {
            user.gpus += job->gpus;
            user.cpus += job->cpus;
            user.memory += job->memory.value_or(0);
            ++user.running;
        } else {
            user.pending += job->tasks;
            user.pending_gpus += std::int64_t{job->gpus} * job->tasks;
        }
    }
    std::ranges::sort(totals, {},
                      [](const UserTotals& user) { return std::tuple(-user.gpus, -user.cpus, user.user); });
    return totals;
}

const Reservation* next_maintenance(const Cluster& cluster, Time now) {
    const Reservation* next = nullptr;
    for (const auto& reservation : cluster.reservations) {
        if (!reservation.maintenance || (reservation.end != 0 && reservation.end <= now)) continue;
        if (next == nullptr || reservation.start < next->start) next = &reservation;
    }
    return next;
}

}  // namespace ranktop::cluster
