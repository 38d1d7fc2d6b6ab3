#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/rules/deadlocks.hpp"
#include "base/breath.hpp"
#include "base/text.hpp"

namespace ranktop::hang {
namespace {

using Kind = Party::Kind;
using ByRank = std::map<int, const Party*>;

/// Whether a send and its receive are both there, so that only the transport can be at fault.
bool has_match(const Party& party, const ByRank& parties) {
    breathe();
    return std::ranges::any_of(party.messages, [&](const PendingMessage& send) {
        const auto peer = send.is_send && send.peer ? parties.find(*send.peer) : parties.end();
        return peer != parties.end() &&
               std::ranges::any_of(peer->second->messages, [&](const PendingMessage& receive) {
                   return !receive.is_send && (receive.any_source || receive.peer == party.ranks.first()) &&
                          (!receive.tag || receive.tag == send.tag) &&
                          receive.communicator == send.communicator;
               });
    });
}

/// `0 -> 1 -> 2 -> 0`, by each rank's first peer.
std::string path_through(const ByRank& parties) {
    constexpr std::size_t most_steps = 12;
    std::vector<std::string> steps;
    for (auto at = parties.begin();
         at != parties.end() && at->second->awaited && !at->second->awaited->empty();
         at = parties.find(at->second->awaited->first())) {
        const auto step = std::to_string(at->first);
        const bool is_back = std::ranges::count(steps, step) != 0;
        steps.push_back(steps.size() == most_steps ? "..." : step);
        if (is_back || steps.size() > most_steps) return ": " + join(steps, " -> ");
    }
    return {};
}

std::optional<Deadlock> lock_cycle(const Knot& knot) {
    const auto lock = std::ranges::find(knot, Kind::file_lock, &Party::kind);
    if (lock == knot.end()) return std::nullopt;
    const Party& party = **lock;
    if (party.ranks.contains(party.awaited->first())) {
        return Deadlock{"cycle", *party.awaited, true,
                        ranks_text(*party.awaited) + " waits for a file's lock that it holds itself",
                        "release the lock before taking it again through another descriptor"};
    }
    Deadlock deadlock{
        "cycle", party.ranks, true,
        fmt::format("{} holds a file's lock and waits for {}, which {}", ranks_text(*party.awaited),
                    ranks_text(party.ranks), agree(party.ranks, "needs that lock")),
        "release the lock before communicating"};
    deadlock.culprits.insert(*party.awaited);
    deadlock.first = party.awaited->first();
    return deadlock;
}

}  // namespace

std::optional<Deadlock> cycle_rule(const Knot& knot, const Situation& situation) {
    if (auto deadlock = lock_cycle(knot)) return deadlock;
    if (!std::ranges::all_of(knot, [](const Party* party) { return party->kind == Kind::message; }))
        return std::nullopt;
    ByRank parties;
    for (const auto* party : knot) {
        breathe();
        parties.emplace_hint(parties.end(), party->ranks.first(), party);
    }
    if (std::ranges::any_of(knot, [&](const Party* party) { return has_match(*party, parties); }))
        return std::nullopt;

    Deadlock deadlock{
        .cause = "cycle",
        .next = "change the order of the sends and receives, or use Sendrecv or calls that do not block"};
    for (const auto* party : knot) {
        deadlock.culprits.insert(party->ranks);
        const auto passed = deadlock.evidence.size() < 4 ? passed_over(*party) : std::nullopt;
        if (!passed) continue;
        deadlock.evidence.push_back(*passed);
        deadlock.next = "find where a rank left out or repeated an exchange";
    }
    // Between hosts a receive may be waiting for a message that was sent and lost. A send cannot be.
    const auto only_sends = [](const Party* party) {
        return !party->messages.empty() && std::ranges::all_of(party->messages, &PendingMessage::is_send);
    };
    const bool is_known =
        std::ranges::all_of(knot, [](const Party* party) { return party->is_read_from_memory; });
    deadlock.certain = is_known && (situation.is_on_one_host() || std::ranges::all_of(knot, only_sends));
    deadlock.summary =
        deadlock.culprits.size() == 1
            ? say(deadlock.culprits, "waits for itself")
            : say(deadlock.culprits, "waits for each other in a cycle") + path_through(parties);
    if (!std::ranges::all_of(knot, [](const Party* party) { return party->awaited.has_value(); }))
        deadlock.evidence.emplace_back(
            "not all peers are known, so the cycle may take in only some of these ranks");
    return deadlock;
}

}  // namespace ranktop::hang
