#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "dist/check/report.hpp"

namespace ranktop::dist {

struct LinkLimits {
    double slower_by = 3;         ///< A link is slow if good ones carry this many times as much.
    double min_bandwidth = 20e6;  ///< Above a link that has fallen back to 100 Mbit/s.
    std::optional<double> max_latency;
};

/// Pairs of hosts, the lower first, in which no host occurs twice.
using Round = std::vector<std::pair<int, int>>;

/// All pairs of up to 8 hosts. With more, each host gets 6 or 7 partners, so the time stays the same.
std::vector<Round> plan_rounds(int hosts);

/// Rounds that try the links which are not `ok` again.
std::vector<Round> plan_retries(std::span<const HostLink> links);

/// Sets each link's state.
void judge_links(std::span<HostLink> links, const LinkLimits& limits);

/// Blames a host if all of its links are bad and it has several, and otherwise the link.
std::vector<Fault> link_faults(std::span<const HostLink> links, std::span<const std::string> hosts);

std::string bandwidth_text(double bytes_per_second);
std::string latency_text(double seconds);

}  // namespace ranktop::dist
