#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/rules/deadlocks.hpp"

namespace ranktop::hang {

std::optional<std::string> passed_over(const Party& party) {
    const auto& comm = party.members.front()->rank->comm;
    if (!comm || party.messages.size() != 1 || party.messages.front().is_send) return std::nullopt;
    const auto& wanted = party.messages.front();
    const auto other = std::ranges::find_if(comm->unmatched, [&](const PendingMessage& message) {
        return message.collective.empty() && wanted.peer && message.peer == wanted.peer &&
               (message.communicator != wanted.communicator || (wanted.tag && message.tag != wanted.tag));
    });
    if (other == comm->unmatched.end()) return std::nullopt;
    const auto label = [&](const PendingMessage& message) {
        return other->communicator != wanted.communicator ? "communicator " + message.communicator
                                                          : fmt::format("tag {}", message.tag.value_or(0));
    };
    return fmt::format("rank {} expects {} from rank {}, which has sent {}", party.ranks.first(),
                       label(wanted), *wanted.peer, label(*other));
}

std::optional<Deadlock> tag_rule(const Knot& knot, const Situation& situation) {
    // In a longer ring one wrong tag follows from another, and the cycle says more.
    const auto is_message = [](const Party* party) { return party->kind == Party::Kind::message; };
    if (knot.size() > 2 && std::ranges::all_of(knot, is_message)) return std::nullopt;
    std::map<int, const PendingMessage*> lone_messages;
    for (const auto* party : knot) {
        if (party->messages.size() == 1) lone_messages[party->ranks.first()] = &party->messages.front();
    }
    for (const auto* party : knot) {
        auto text = passed_over(*party);
        if (party->messages.size() != 1 || !party->messages.front().peer) continue;
        const auto& own = party->messages.front();
        const auto peer = lone_messages.find(*own.peer);
        const auto* theirs = peer == lone_messages.end() ? nullptr : peer->second;
        if (!text && theirs != nullptr && !own.is_send && theirs->is_send &&
            theirs->peer == party->ranks.first() && own.tag && theirs->tag && own.tag != theirs->tag)
            text = fmt::format("rank {} expects tag {} from rank {}, which sends tag {}",
                               party->ranks.first(), *own.tag, *own.peer, *theirs->tag);
        if (!text) continue;
        Deadlock deadlock{"mismatch", party->ranks,
                          party->is_read_from_memory && situation.find(*own.peer) != nullptr, *text,
                          "make the send and the receive agree"};
        deadlock.culprits.insert(*own.peer);
        deadlock.first = party->ranks.first();
        return deadlock;
    }
    return std::nullopt;
}

}  // namespace ranktop::hang
