#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

enum class Stance {
    advancing,  ///< It gets through its communication.
    working,    ///< It gets something done on its own.
    waiting,    ///< It has waited for peers all along.
    stuck,      ///< It does neither, for a `cause`.
    unread,
};

/// Where a look found a rank.
enum class Seen : char { not_at_all, waiting, outside };

/// How one rank did over the looks, before any other is considered.
struct Standing {
    const Rank* rank = nullptr;
    Stance stance = Stance::unread;
    Cause cause;  ///< Its name, text and site hold for every stance but `waiting`, which has only the site.
    /// Whether what holds it may be work after all, so that it matters only if others wait.
    bool is_doubtful = false;
    const PeerWait* wait = nullptr;                 ///< Its last, for a rank that waits or shuts down.
    std::optional<VariableList> waiters_variables;  ///< Of the thread that is in that.
    /// Whether it seems to advance only because the queues that it shares with its host change.
    bool rests_on_shared_traffic = false;
    /// For a rank that waits: whether the user has another thread, which could yet send, and whether that
    /// works, as its `cause` then says.
    bool has_other_thread = false;
    bool other_thread_works = false;
    bool waits_in_collectives = false;
    std::vector<Seen> seen;               ///< By look.
    const Site* usual_outside = nullptr;  ///< Where it most often was when it did not wait.
    std::size_t still_since = 0;  ///< The look from which its place and its communication stayed the same.
    std::vector<std::string> stalled_peers;  ///< Addresses that have acknowledged nothing in the later looks.

    /// For one that is stuck: whether it may in truth be waiting for another rank.
    [[nodiscard]] bool may_await_rank() const { return cause.grip == Grip::idle || wait != nullptr; }
    [[nodiscard]] int number() const { return rank->number; }
    [[nodiscard]] std::optional<Place> place() const {
        return cause.site == nullptr ? std::nullopt : cause.site->place_on(number());
    }
};

Standing standing_of(Tracker& tracker, std::size_t index);

/// Where two other ranks of a host are seen to talk, its shared queues say nothing of a rank that only waits.
void discount_shared_traffic(std::vector<Standing>& standings);

}  // namespace ranktop::hang
