#include <algorithm>
#include <map>

#include "analysis/rules/deadlocks.hpp"
#include "base/text.hpp"

namespace ranktop::hang {
namespace {

using Kind = Party::Kind;

struct Side {
    RankSet ranks;
    std::string text;
};

/// Where the operations differ, a side is all who are in one of them, in the knot or behind it: a library may
/// run a collective in parts, on groups of its own.
std::vector<Side> sides_of(const Knot& knot, const Situation& situation) {
    const auto call_of = [](const Party& party) {
        return party.kind == Kind::device ? "device" : lower_case(party.text(false));
    };
    const bool calls_differ = std::ranges::any_of(
        knot, [&](const Party* party) { return party->operation != knot.front()->operation; });
    std::map<std::string, Side> by_call;
    for (const auto* party : knot) {
        auto text = party->text(!calls_differ);
        if (!calls_differ && party->group.empty()) text += " on the default group";
        auto& side = by_call[calls_differ ? call_of(*party) : text];
        side.ranks.insert(party->ranks);
        side.text = text;
    }
    const auto unnumbered = [&] {
        std::map<std::string, RankSet> ranks_by_call;
        for (const auto& party : situation.parties) {
            if (party.kind == Kind::collective && !party.number)
                ranks_by_call[call_of(party)].insert(party.ranks);
        }
        return ranks_by_call;
    };
    for (const auto& [call, ranks] : situation.memo.of(unnumbered)) {
        const auto side = calls_differ ? by_call.find(call) : by_call.end();
        if (side != by_call.end()) side->second.ranks.insert(ranks);
    }
    std::vector<Side> sides;
    sides.reserve(by_call.size());
    for (auto& [text, side] : by_call) sides.push_back(std::move(side));
    std::ranges::sort(sides, {},
                      [](const Side& side) { return std::pair(side.ranks.size(), side.ranks.first()); });
    return sides;
}

/// The ranks that an exception has led off the common path, if that is what sets a side apart.
RankSet handling_exceptions(const Knot& knot) {
    RankSet ranks;
    std::size_t all = 0;
    for (const auto* party : knot) {
        all += party->members.size();
        for (const auto* member : party->members) {
            const auto& raised = member->rank->process->raised;
            if (raised && !raised->uncaught) ranks.insert(member->number());
        }
    }
    return ranks.size() == all ? RankSet() : ranks;
}

}  // namespace

std::optional<Deadlock> operation_rule(const Knot& knot, const Situation& situation) {
    const auto is_collective = [](const Party* party) { return party->kind == Kind::collective; };
    const auto is_named = [](const Party* party) {
        return party->kind == Kind::collective || party->kind == Kind::message;
    };
    const auto sides = sides_of(knot, situation);
    if (sides.size() < 2 || std::ranges::none_of(knot, is_collective)) return std::nullopt;

    std::vector<RankSet> sets;
    std::vector<std::string> parts;
    for (const auto& side : sides) {
        sets.push_back(side.ranks);
        if (parts.size() < 3) parts.push_back(say(side.ranks, side.text));
    }
    // Without numbers, a network that loses the end of one collective leaves the same picture.
    const bool has_numbers =
        std::ranges::all_of(knot, [](const Party* party) { return party->number && party->awaited; });
    Deadlock deadlock{
        .cause = "mismatch",
        .culprits = smaller_sides(sets),
        .certain = std::ranges::all_of(knot, is_named) && (has_numbers || situation.is_on_one_host()),
        .summary = "the ranks disagree about what comes next: " + join(parts, ", but "),
        .next =
            "find the branch or the loop count that differs between the sides; the smaller is not always the "
            "wrong one"};
    if (const auto raised = handling_exceptions(knot); !raised.empty()) {
        deadlock.culprits = raised;
        deadlock.next = "mend the error, or let every rank know of it before the next collective";
    }
    return deadlock;
}

}  // namespace ranktop::hang
