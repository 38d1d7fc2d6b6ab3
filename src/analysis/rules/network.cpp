#include <map>

#include <fmt/core.h>

#include "analysis/rules/deadlocks.hpp"

namespace ranktop::hang {

std::optional<Deadlock> network_rule(const Knot& /*knot*/, const Situation& situation) {
    std::map<std::pair<std::string_view, std::string_view>, RankSet> links;
    for (const auto& standing : situation.standings) {
        for (const auto& peer : standing.stalled_peers)
            links[{standing.rank->host, peer}].insert(standing.number());
    }
    if (links.empty()) return std::nullopt;
    const auto& [host, peer] = links.begin()->first;
    Deadlock deadlock{.cause = "network",
                      .summary = fmt::format(
                          "no rank can be named: what {} sends to {} is not getting through", host, peer),
                      .next = fmt::format("check the network between {} and {}", host, peer)};
    for (const auto& [link, ranks] : links) {
        if (deadlock.evidence.size() < 4)
            deadlock.evidence.push_back(
                say(ranks, fmt::format("is sending again and again from {} to {}, with no answer", link.first,
                                       link.second)));
    }
    return deadlock;
}

}  // namespace ranktop::hang
