#include "analysis/hang/conclusion.hpp"

#include <algorithm>
#include <map>

#include "analysis/hang/outcomes.hpp"
#include "base/breath.hpp"

namespace ranktop::hang {
namespace {

/// Follows the waits to the ranks that wait for no peer, and weighs those.
class Reasoner {
public:
    explicit Reasoner(const Situation& situation) : roles_{situation} {
        for (const auto& party : situation.parties) {
            breathe();
            roles_.waiters.insert(party.ranks);
            if (party.awaited) surely_awaited_.insert(*party.awaited);
            all_must_come_ |= !party.awaited && party.needs_all();
            any_may_be_awaited_ |= !party.awaited;
        }
        for (const auto& standing : situation.standings) {
            breathe();
            if (!roles_.waiters.contains(standing.number())) sort(standing);
        }
    }

    Conclusion conclude() {
        if (roles_.unread.size() == roles_.situation.standings.size()) return unknown(roles_);
        if (has_no_process()) return not_started(roles_);
        const bool needs_unread =
            std::ranges::any_of(roles_.unread, [this](auto* rank) { return may_be_awaited(*rank); });
        auto needed_workers =
            select(roles_.workers, [this](const Standing& rank) { return may_be_awaited(rank); });
        const auto deadlocks = find_deadlocks(needed_workers);
        const bool could_resolve = !needed_workers.empty() || needs_unread || is_narrowed_wait();
        const auto culprits = roles_.waiters.empty() ? culprits_alone() : awaited_culprits(could_resolve);
        if (!culprits.empty() || !deadlocks.empty()) return hung(roles_, culprits, deadlocks);
        if (!needed_workers.empty()) return busy(roles_, needed_workers, roles_.waiters);
        if (needs_unread || is_narrowed_wait() || (roles_.workers.empty() && !roles_.unread.empty()))
            return unknown(roles_);
        if (roles_.workers.empty()) return hung(roles_, {}, {});

        // Ranks that are blocked on their own may be waiting for the others by a file or a socket.
        const bool none_advances = std::ranges::none_of(
            roles_.workers, [](auto* rank) { return rank->stance == Stance::advancing; });
        const auto idle = select(roles_.stuck, [&](const Standing& rank) {
            return (rank.cause.grip <= Grip::blocked && none_advances) || rank.wait != nullptr;
        });
        if (!roles_.unread.empty() && none_advances) return unknown(roles_);
        auto held = ranks_of(idle);
        held.insert(roles_.waiters);
        if (!held.empty()) return busy(roles_, roles_.workers, held);
        const auto stragglers = find_stragglers(roles_.situation.standings);
        return stragglers ? slow(roles_, *stragglers) : healthy(roles_);
    }

private:
    void sort(const Standing& standing) {
        const bool will_go_on =
            standing.cause.grip == Grip::passing || (standing.is_doubtful && roles_.waiters.empty());
        if (standing.stance == Stance::unread)
            roles_.unread.push_back(&standing);
        else
            (standing.stance == Stance::stuck && !will_go_on ? roles_.stuck : roles_.workers)
                .push_back(&standing);
    }

    [[nodiscard]] bool may_be_awaited(const Standing& rank) const {
        return any_may_be_awaited_ || surely_awaited_.contains(rank.number());
    }

    /// Whether ranks wait for one that was not looked at.
    [[nodiscard]] bool is_narrowed_wait() const {
        if (std::ssize(roles_.situation.standings) == roles_.situation.size) return false;
        const auto looked_at = std::ranges::count_if(roles_.situation.standings, [this](auto& rank) {
            return surely_awaited_.contains(rank.number());
        });
        return any_may_be_awaited_ || std::cmp_less(looked_at, surely_awaited_.size());
    }

    /// A message that is awaited can come from any thread, so a knot with one that works adds to `workers`.
    [[nodiscard]] std::vector<Deadlock> find_deadlocks(Standings& workers) const {
        std::vector<Deadlock> deadlocks;
        for (const auto& knot : find_knots(roles_.situation.parties, roles_.situation.size)) {
            breathe();
            Standings members;
            if (std::ranges::count(knot, Party::Kind::message, &Party::kind) != 0) {
                for (const auto* party : knot)
                    members.insert(members.end(), party->members.begin(), party->members.end());
            }
            const auto working =
                select(members, [](const Standing& rank) { return rank.other_thread_works; });
            workers.insert(workers.end(), working.begin(), working.end());
            if (!working.empty()) continue;
            auto deadlock = explain_knot(knot, roles_.situation);
            deadlock.certain &= std::ranges::none_of(members, &Standing::has_other_thread);
            // Ranks that all are in one collective while others work may just have a long one.
            if (!deadlock.culprits.empty() || roles_.workers.empty())
                deadlocks.push_back(std::move(deadlock));
        }
        return deadlocks;
    }

    /// With `could_resolve`, some rank that the others may be waiting for is working or could not be read.
    [[nodiscard]] Standings awaited_culprits(bool could_resolve) const {
        const bool some_are_held =
            std::ranges::any_of(roles_.stuck, [](auto* rank) { return rank->cause.grip != Grip::parked; });
        return select(roles_.stuck, [&](const Standing& rank) {
            const bool is_sure = surely_awaited_.contains(rank.number());
            if (!may_be_awaited(rank)) return rank.cause.name == "raised";
            if (rank.cause.grip == Grip::fixed) return true;
            if (rank.cause.grip == Grip::parked)
                return is_sure || (!could_resolve && (all_must_come_ || !some_are_held));
            return roles_.workers.empty() || (rank.cause.grip == Grip::blocked && !could_resolve);
        });
    }

    /// Where no rank waits for a peer, those that are held more loosely may be waiting for the others.
    [[nodiscard]] Standings culprits_alone() const {
        if (roles_.stuck.empty() || !roles_.workers.empty()) return {};
        // One that has finished waits for the rest, and so does not hold them.
        const auto weight = [](const Standing* rank) {
            return rank->cause.name == "exited" ? Grip::passing : rank->cause.grip;
        };
        const auto firmest = weight(*std::ranges::max_element(roles_.stuck, {}, weight));
        if (firmest == Grip::passing || (firmest == Grip::idle && !roles_.unread.empty())) return {};
        auto culprits = select(roles_.stuck, [&](const Standing& rank) {
            return weight(&rank) >= std::min(firmest, Grip::blocked);
        });
        if (firmest != Grip::idle || culprits.size() < roles_.situation.standings.size() ||
            culprits.size() == 1)
            return culprits;

        std::map<std::size_t, std::size_t> crowd;
        for (const auto* rank : culprits) ++crowd[rank->cause.site->place];
        const auto largest =
            std::ranges::max_element(crowd, {}, [](const auto& place) { return place.second; })->second;
        const auto odd =
            select(culprits, [&](const Standing& rank) { return crowd[rank.cause.site->place] < largest; });
        return crowd.size() == 1 || !odd.empty() ? odd : culprits;
    }

    [[nodiscard]] bool has_no_process() const {
        const auto is_missing = [](const Standing& rank) {
            return rank.rank->process->state == State::missing;
        };
        return std::ssize(roles_.situation.standings) == roles_.situation.size &&
               std::ranges::all_of(roles_.situation.standings, is_missing);
    }

    Roles roles_;
    RankSet surely_awaited_;
    bool any_may_be_awaited_ = false;
    bool all_must_come_ = false;  ///< Whether a wait with unknown peers is of a kind that needs them all.
};

}  // namespace

Conclusion conclude(const Situation& situation) {
    return Reasoner(situation).conclude();
}

}  // namespace ranktop::hang
