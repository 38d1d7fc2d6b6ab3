#include "dist/facts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "dist/site.hpp"

namespace ranktop::dist {
namespace {

template <typename Value>
Fact fact(std::string_view name, const Sourced<Value>& known) {
    if (!known) return {name};
    return {name, *known, known.source, known.assumed};
}

std::string out_of(const Count& index, const Count& count, std::size_t width = 0) {
    const auto last = count ? std::to_string(*count - 1) : "?";
    width = std::max(width, last.size());
    return fmt::format("{:0>{}}/{:0>{}}", index ? std::to_string(*index) : std::string(width, '?'), width,
                       last, width);
}

}  // namespace

Facts position_facts(const Position& position) {
    Name launcher;
    if (position.launcher != nullptr) {
        const auto marker = position.launcher->marker;
        launcher = {std::string(position.launcher->name),
                    marker.empty() ? position.rank.source : std::string(marker)};
    }
    return {fact("launcher", launcher), fact("rank", position.rank), fact("world_size", position.size),
            fact("local_rank", position.local_rank), fact("local_size", position.local_size)};
}

Facts layout_facts(const Place& place) {
    return {fact("node_index", place.node_index), fact("num_nodes", place.node_count),
            fact("hosts", place.hosts), fact("allocated_hosts", place.allocation)};
}

Facts site_facts(const Environment& environment, const std::string& host) {
    return {fact("host", Name{host, "the kernel"}), fact("scheduler", read_scheduler(environment)),
            fact("site", read_site(environment, host))};
}

Facts device_facts(const Devices& devices) {
    return {fact("cpus_per_node", devices.cpus), fact("accelerators_per_node", devices.accelerators),
            fact("device_type", devices.type), fact("backend", devices.backend)};
}

std::string rank_line(const Place& place, std::string_view device_type) {
    std::size_t host_width = 0;
    for (const auto& host : place.hosts.value.value_or(Hosts{}))
        host_width = std::max(host_width, host.size());
    // Hosts may differ in their number of ranks, and none has more than the others leave it.
    const int most_local = place.size.value.value_or(1) - place.node_count.value.value_or(1) + 1;
    const auto local_width = std::to_string(std::clamp(most_local - 1, 0, 999)).size();
    return fmt::format("{:<{}}[device={}][node={}][local_rank={}][rank={}]", '[' + place.host + ']',
                       host_width + 2, device_type, out_of(place.node_index, place.node_count),
                       out_of(place.local_rank, place.local_size, local_width),
                       out_of(place.rank, place.size));
}

}  // namespace ranktop::dist
