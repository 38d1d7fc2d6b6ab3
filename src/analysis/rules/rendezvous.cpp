#include <map>

#include <fmt/core.h>

#include "analysis/rules/deadlocks.hpp"

namespace ranktop::hang {

std::optional<Deadlock> rendezvous_rule(const Knot& knot, const Situation& situation) {
    if (knot.size() != 1 || knot.front()->kind != Party::Kind::startup) return std::nullopt;
    const Party& party = *knot.front();
    std::map<long, RankSet> by_size;
    RankSet misnumbered;
    for (const auto* member : party.members) {
        const auto size = argument_of(*member, "world_size", situation.size);
        const auto rank = argument_of(*member, "rank", situation.size);
        if (size > 0 && size <= max_job_size) by_size[*size].insert(member->number());
        if (rank >= 0 && rank != member->number()) misnumbered.insert(member->number());
    }
    Deadlock deadlock{
        .cause = "rendezvous",
        .next = "compare the world size and the ranks that the program passes with the launcher's"};
    if (by_size.size() > 1) {
        std::vector<RankSet> sides;
        for (const auto& [size, ranks] : by_size) {
            sides.push_back(ranks);
            deadlock.evidence.push_back(say(ranks, fmt::format("expects {} ranks", size)));
        }
        deadlock.culprits = smaller_sides(sides);
        deadlock.summary = "the ranks disagree about how many they are";
    } else if (!by_size.empty() && by_size.begin()->first > situation.size) {
        const auto expected = static_cast<int>(by_size.begin()->first);
        deadlock.culprits.insert(RankSet::Range{situation.size, expected - 1});
        deadlock.first = party.ranks.first();
        deadlock.summary = fmt::format("the rendezvous waits for {} ranks and the job has {}, so {}",
                                       expected, situation.size, say(deadlock.culprits, "is missing"));
    } else if (!misnumbered.empty()) {
        deadlock.culprits = misnumbered;
        deadlock.summary =
            say(misnumbered, "joins the rendezvous under another number, such as a local rank");
    } else {
        deadlock.summary = fmt::format("no rank can be named, as all wait in {} and do not find each other",
                                       party.operation);
        deadlock.next =
            "check that all use one address and port, and can reach it; 'ranktop probe' compares their "
            "settings";
    }
    return deadlock;
}

}  // namespace ranktop::hang
