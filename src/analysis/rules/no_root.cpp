#include <map>

#include "analysis/rules/deadlocks.hpp"

namespace ranktop::hang {

std::optional<Deadlock> no_root_rule(const Knot& knot, const Situation& /*situation*/) {
    const Party& party = *knot.front();
    if (knot.size() != 1 || party.kind != Party::Kind::collective) return std::nullopt;
    std::map<int, int> source_of;
    for (const auto* member : party.members) {
        const auto& comm = member->rank->comm;
        if (!comm || comm->pending.empty()) return std::nullopt;
        const auto& step = comm->pending.front();
        if (step.is_send || !step.peer || (step.collective != "bcast" && step.collective != "scatter"))
            return std::nullopt;
        source_of[member->number()] = *step.peer;
    }
    // A tree has a root, which only sends. Where each rank receives from another, the trees differ.
    int rank = party.ranks.first();
    for (std::size_t steps = 0; steps < source_of.size(); ++steps) {
        if (!source_of.contains(rank)) return std::nullopt;
        rank = source_of[rank];
    }
    Deadlock deadlock{.cause = "mismatch", .next = "give every rank the same root"};
    for (; source_of.contains(rank) && !deadlock.culprits.contains(rank); rank = source_of[rank])
        deadlock.culprits.insert(rank);
    // Which of them has the wrong root cannot be told.
    deadlock.summary = "the ranks disagree about the root of " + party.operation + ": none sends, and " +
                       say(deadlock.culprits, "waits to receive from each other");
    return deadlock;
}

}  // namespace ranktop::hang
