#include "analysis/rules/deadlocks.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace ranktop::hang {

Deadlock explain_knot(const Knot& knot, const Situation& situation) {
    // A broken device or network can make a sound program look like a mismatch, so those come first.
    // They are the same for every knot.
    const auto& fault = situation.memo.of([&] {
        const auto of_gpu = gpu_fault_rule(knot, situation);
        return of_gpu ? of_gpu : network_rule(knot, situation);
    });
    if (fault) return *fault;
    constexpr decltype(&cycle_rule) rules[] = {rendezvous_rule, tag_rule,      cycle_rule,
                                               operation_rule,  argument_rule, no_root_rule};
    for (const auto rule : rules) {
        if (auto deadlock = rule(knot, situation)) return *deadlock;
    }
    const Party& first = *knot.front();
    const auto where =
        knot.size() == 1 ? "in " + first.operation : "for communication that none is seen to withhold";
    return {.cause = first.kind == Party::Kind::device ? "device" : "collective",
            .summary = fmt::format("no rank can be named, as all wait {}", where),
            .next = "suspect the network, a device or the library; 'ranktop probe' compares the hosts"};
}

RankSet smaller_sides(const std::vector<RankSet>& sides) {
    const auto largest = std::ranges::max_element(sides, {}, &RankSet::size)->size();
    const bool is_tie = std::ranges::count(sides, largest, &RankSet::size) > 1;
    RankSet ranks;
    for (const auto& side : sides) {
        if (is_tie || side.size() < largest) ranks.insert(side);
    }
    return ranks;
}

}  // namespace ranktop::hang
