#include "dist/check/links.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include <fmt/core.h>

namespace ranktop::dist {
namespace {

using State = HostLink::State;

constexpr int max_rounds = 7;
// Hops and busy CPUs make latencies differ many times over, so only a gross one is a fault.
constexpr double latency_factor = 10;
constexpr double latency_excess = 2e-3;

/// What a good link does: the upper quartile of each host's best. The median of the links would not do, as
/// one bad host among three has two of the three links.
template <typename Better>
std::optional<double> good_value(std::span<const HostLink> links, std::optional<double> HostLink::* measure,
                                 Better better) {
    std::map<int, double> best_of_host;
    for (const auto& link : links) {
        if (!(link.*measure)) continue;
        for (const int host : {link.first, link.second}) {
            auto& best = best_of_host.try_emplace(host, *(link.*measure)).first->second;
            best = std::min(best, *(link.*measure), better);
        }
    }
    std::vector<double> bests;
    bests.reserve(best_of_host.size());
    for (const auto& [host, best] : best_of_host) bests.push_back(best);
    if (bests.empty()) return std::nullopt;
    std::ranges::sort(bests, better);
    return bests[bests.size() / 4];
}

std::string figures_of(const HostLink& link) {
    return fmt::format("{}, {}", bandwidth_text(link.bandwidth.value_or(0)),
                       latency_text(link.latency.value_or(0)));
}

Fault fault_of(const HostLink& link, std::vector<std::string> hosts, const std::string& subject,
               const std::string& comparison) {
    if (link.state == State::silent)
        return {Fault::Kind::silent, std::move(hosts), {}, subject + " is silent"};
    return {Fault::Kind::slow,
            std::move(hosts),
            {},
            fmt::format("{} is slow: {}{}", subject, figures_of(link), comparison)};
}

}  // namespace

std::vector<Round> plan_rounds(int hosts) {
    // As in a tournament: all but the last of an even number sit in a circle, and face each other across it.
    const int circle = hosts % 2 == 0 ? hosts - 1 : hosts;
    const int count = hosts < 2 ? 0 : std::min(circle, max_rounds);
    std::vector<Round> rounds(count);
    for (int round = 0; round < count; ++round) {
        const int axis = round * circle / count;
        if (circle < hosts) rounds[round].emplace_back(axis, hosts - 1);
        for (int step = 1; step <= circle / 2; ++step)
            rounds[round].emplace_back(
                std::minmax({(axis + step) % circle, (axis + circle - step) % circle}));
    }
    return rounds;
}

std::vector<Round> plan_retries(std::span<const HostLink> links) {
    std::vector<Round> rounds;
    std::set<std::pair<std::size_t, int>> taken;  // By round and host.
    for (const auto& link : links) {
        if (link.state == State::ok) continue;
        std::size_t round = 0;
        while (taken.contains({round, link.first}) || taken.contains({round, link.second})) ++round;
        taken.insert({{round, link.first}, {round, link.second}});
        rounds.resize(std::max(rounds.size(), round + 1));
        rounds[round].emplace_back(link.first, link.second);
    }
    return rounds;
}

void judge_links(std::span<HostLink> links, const LinkLimits& limits) {
    const double good_bandwidth = good_value(links, &HostLink::bandwidth, std::greater()).value_or(0);
    const double good_latency = good_value(links, &HostLink::latency, std::less()).value_or(0);
    const double least = std::max(limits.min_bandwidth, good_bandwidth / limits.slower_by);
    const double most =
        limits.max_latency.value_or(std::max(good_latency * latency_factor, good_latency + latency_excess));
    for (auto& link : links) {
        const bool slow = link.bandwidth.value_or(0) < least || link.latency > most;
        link.state = !link.latency ? State::silent : slow ? State::slow : State::ok;
    }
}

std::vector<Fault> link_faults(std::span<const HostLink> links, std::span<const std::string> hosts) {
    std::vector<std::vector<const HostLink*>> links_of(hosts.size());
    std::vector<HostLink> good;
    for (const auto& link : links) {
        links_of[link.first].push_back(&link);
        links_of[link.second].push_back(&link);
        if (link.state == State::ok) good.push_back(link);
    }
    const auto usual = good_value(good, &HostLink::bandwidth, std::greater());
    const auto comparison = usual ? ", where good links carry " + bandwidth_text(*usual) : "";

    std::vector<Fault> faults;
    std::vector<bool> blamed(hosts.size());
    for (std::size_t host = 0; host < hosts.size(); ++host) {
        const auto& own = links_of[host];
        if (own.size() < 2 || std::ranges::count(own, State::ok, &HostLink::state) > 0) continue;
        blamed[host] = true;
        const auto* best = std::ranges::max(own, {}, &HostLink::bandwidth);
        faults.push_back(fault_of(*best, {hosts[host]}, hosts[host], comparison));
    }
    for (const auto& link : links) {
        if (link.state == State::ok || blamed[link.first] || blamed[link.second]) continue;
        const auto &first = hosts[link.first], &second = hosts[link.second];
        faults.push_back(fault_of(link, {first, second},
                                  fmt::format("the link between {} and {}", first, second), comparison));
    }
    return faults;
}

std::string bandwidth_text(double bytes_per_second) {
    if (bytes_per_second >= 1e9) return fmt::format("{:.2f} GB/s", bytes_per_second / 1e9);
    if (bytes_per_second >= 1e6) return fmt::format("{:.1f} MB/s", bytes_per_second / 1e6);
    return fmt::format("{:.1f} kB/s", bytes_per_second / 1e3);
}

std::string latency_text(double seconds) {
    return seconds >= 1e-3 ? fmt::format("{:.1f} ms", seconds * 1e3)
                           : fmt::format("{:.1f} us", seconds * 1e6);
}

}  // namespace ranktop::dist
