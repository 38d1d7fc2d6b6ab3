#include "slurm/collector.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "model/host_list.hpp"

namespace ranktop::slurm {
namespace {

using namespace cluster;

// A few bytes of host list or GRES can stand for much work, so the sums are bounded too.
constexpr std::uint64_t max_hosts_named = 4'000'000;
constexpr std::uint64_t max_gpus = 2'000'000;
constexpr std::size_t max_others = 500'000;

std::unexpected<Error> too_many(std::uint64_t most, std::string_view things) {
    return fail(fmt::format("there are more than {} {}", most, things),
                "ranktop cannot show a cluster so large");
}

}  // namespace

template <typename Item>
Item& Collector::place_of(char kind, const std::string& name, std::vector<Item>& items) {
    const auto [entry, added] = places_.try_emplace(kind + name, items.size());
    return added ? items.emplace_back() : items[entry->second];
}

Result<> Collector::add(Record record) {
    if (places_.size() > max_jobs + max_hosts + max_others)
        return too_many(max_others, "reservations, partitions and QOS");
    return std::visit([this](auto& item) { return keep(std::move(item)); }, record);
}

Result<> Collector::admit_hosts(std::string_view list) {
    hosts_named_ += count_hosts(list);
    if (hosts_named_ > max_hosts_named) return too_many(max_hosts_named, "nodes in all host lists together");
    if (list.empty() || is_host_name(list)) return {};
    RANKTOP_TRY(expand_hosts(list));
    return {};
}

Result<> Collector::keep(Job job) {
    RANKTOP_TRY(admit_hosts(job.nodes));
    for (const auto& share : job.shares) RANKTOP_TRY(admit_hosts(share.nodes));
    auto& place = place_of('j', job.id, cluster_.jobs);
    place = std::move(job);
    cluster_.lists_jobs = true;
    if (cluster_.jobs.size() > max_jobs) return too_many(max_jobs, "jobs");
    return {};
}

Result<> Collector::keep(Node node) {
    const int gpus = total_of(node.gres, Gres::Kind::gpu);
    if (gpus > max_gpus_per_node) return too_many(max_gpus_per_node, "GPUs on " + node.name.substr(0, 80));
    auto& place = place_of('n', node.name, cluster_.nodes);
    // sinfo has a row for each partition of a node.
    for (auto& partition : place.partitions) {
        if (node.partitions.size() < 256 && std::ranges::count(node.partitions, partition) == 0)
            node.partitions.push_back(std::move(partition));
    }
    gpus_ += gpus - total_of(place.gres, Gres::Kind::gpu);
    if (cluster_.slurm_version.empty()) cluster_.slurm_version = node.version;
    place = std::move(node);
    if (gpus_ > max_gpus) return too_many(max_gpus, "GPUs");
    if (cluster_.nodes.size() > max_hosts) return too_many(max_hosts, "nodes");
    return {};
}

Result<> Collector::keep(Reservation reservation) {
    RANKTOP_TRY(admit_hosts(reservation.nodes));
    auto& place = place_of('r', reservation.name, cluster_.reservations);
    place = std::move(reservation);
    return {};
}

Result<> Collector::keep(Partition partition) {
    auto& place = place_of('p', partition.name, cluster_.partitions);
    place = std::move(partition);
    return {};
}

Result<> Collector::keep(Qos qos) {
    auto& place = place_of('q', qos.name, cluster_.qos);
    place = std::move(qos);
    return {};
}

Result<> Collector::keep(Grant grant) {
    auto& place = place_of('g', grant.user + '\0' + grant.qos, cluster_.grants);
    place = std::move(grant);
    return {};
}

}  // namespace ranktop::slurm
