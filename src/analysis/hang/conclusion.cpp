#include "analysis/hang/conclusion.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "analysis/hang/stragglers.hpp"
#include "analysis/rules/deadlocks.hpp"
#include "base/breath.hpp"
#include "base/text.hpp"

namespace ranktop::hang {
namespace {

using Kind = Verdict::Kind;
using Standings = std::vector<const Standing*>;

RankSet ranks_of(const Standings& standings) {
    RankSet ranks;
    for (const auto* standing : standings) ranks.insert(standing->number());
    return ranks;
}

std::string with_host(std::string text, const Standing& standing) {
    const std::string_view mark = "{host}";
    if (const auto at = text.rfind(mark); at != std::string::npos)
        text.replace(at, mark.size(), standing.rank->host.empty() ? "its host" : standing.rank->host);
    return text;
}

/// `rank 2 (node02, pid 4121)`, `ranks 4-7 (on node02)`.
std::string introduce(const Standings& standings) {
    const Rank& first = *standings.front()->rank;
    auto name = ranks_text(ranks_of(standings));
    if (first.host.empty()) return name;
    if (standings.size() == 1)
        return first.process->pid ? fmt::format("{} ({}, pid {})", name, first.host, *first.process->pid)
                                  : fmt::format("{} ({})", name, first.host);
    const bool share_host = std::ranges::all_of(
        standings, [&](const Standing* other) { return other->rank->host == first.host; });
    return share_host ? fmt::format("{} (on {})", name, first.host) : name;
}

/// Follows the waits to the ranks that wait for no peer, and weighs those.
class Reasoner {
public:
    explicit Reasoner(const Situation& situation) : situation_(situation) {
        for (const auto& party : situation.parties) {
            breathe();
            waiters_.insert(party.ranks);
            if (party.awaited) surely_awaited_.insert(*party.awaited);
            all_must_come_ |= !party.awaited && party.needs_all();
            any_may_be_awaited_ |= !party.awaited;
        }
        for (const auto& standing : situation.standings) {
            breathe();
            if (!waiters_.contains(standing.number())) sort(standing);
        }
    }

    Conclusion conclude() {
        if (unread_.size() == situation_.standings.size()) return unknown();
        if (has_no_process()) return not_started();
        const bool needs_unread =
            std::ranges::any_of(unread_, [this](auto* rank) { return may_be_awaited(*rank); });
        auto needed_workers = select(workers_, [this](const Standing& rank) { return may_be_awaited(rank); });
        const auto deadlocks = find_deadlocks(needed_workers);
        const bool could_resolve = !needed_workers.empty() || needs_unread || is_narrowed_wait();
        const auto culprits = waiters_.empty() ? culprits_alone() : awaited_culprits(could_resolve);
        if (!culprits.empty() || !deadlocks.empty()) return hung(culprits, deadlocks);
        if (!needed_workers.empty()) return busy(needed_workers, waiters_);
        if (needs_unread || is_narrowed_wait() || (workers_.empty() && !unread_.empty())) return unknown();
        if (workers_.empty()) return hung({}, {});

        // Ranks that are blocked on their own may be waiting for the others by a file or a socket.
        const bool none_advances =
            std::ranges::none_of(workers_, [](auto* rank) { return rank->stance == Stance::advancing; });
        const auto idle = select(stuck_, [&](const Standing& rank) {
            return (rank.cause.grip <= Grip::blocked && none_advances) || rank.wait != nullptr;
        });
        if (!unread_.empty() && none_advances) return unknown();
        auto held = ranks_of(idle);
        held.insert(waiters_);
        if (!held.empty()) return busy(workers_, held);
        return moving();
    }

private:
    static Standings select(const Standings& standings, const auto& test) {
        Standings chosen;
        std::ranges::copy_if(standings, std::back_inserter(chosen),
                             [&](const Standing* rank) { return test(*rank); });
        return chosen;
    }

    void sort(const Standing& standing) {
        const bool will_go_on =
            standing.cause.grip == Grip::passing || (standing.is_doubtful && waiters_.empty());
        if (standing.stance == Stance::unread)
            unread_.push_back(&standing);
        else
            (standing.stance == Stance::stuck && !will_go_on ? stuck_ : workers_).push_back(&standing);
    }

    [[nodiscard]] bool may_be_awaited(const Standing& rank) const {
        return any_may_be_awaited_ || surely_awaited_.contains(rank.number());
    }

    /// Whether ranks wait for one that was not looked at.
    [[nodiscard]] bool is_narrowed_wait() const {
        if (std::ssize(situation_.standings) == situation_.size) return false;
        const auto looked_at = std::ranges::count_if(
            situation_.standings, [this](auto& rank) { return surely_awaited_.contains(rank.number()); });
        return any_may_be_awaited_ || std::cmp_less(looked_at, surely_awaited_.size());
    }

    /// A message that is awaited can come from any thread, so a knot with one that works adds to `workers`.
    [[nodiscard]] std::vector<Deadlock> find_deadlocks(Standings& workers) const {
        std::vector<Deadlock> deadlocks;
        for (const auto& knot : find_knots(situation_.parties, situation_.size)) {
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
            auto deadlock = explain_knot(knot, situation_);
            deadlock.certain &= std::ranges::none_of(members, &Standing::has_other_thread);
            // Ranks that all are in one collective while others work may just have a long one.
            if (!deadlock.culprits.empty() || workers_.empty()) deadlocks.push_back(std::move(deadlock));
        }
        return deadlocks;
    }

    /// With `could_resolve`, some rank that the others may be waiting for is working or could not be read.
    [[nodiscard]] Standings awaited_culprits(bool could_resolve) const {
        const bool some_are_held =
            std::ranges::any_of(stuck_, [](auto* rank) { return rank->cause.grip != Grip::parked; });
        return select(stuck_, [&](const Standing& rank) {
            const bool is_sure = surely_awaited_.contains(rank.number());
            if (!may_be_awaited(rank)) return rank.cause.name == "raised";
            if (rank.cause.grip == Grip::fixed) return true;
            if (rank.cause.grip == Grip::parked)
                return is_sure || (!could_resolve && (all_must_come_ || !some_are_held));
            return workers_.empty() || (rank.cause.grip == Grip::blocked && !could_resolve);
        });
    }

    /// Where no rank waits for a peer, those that are held more loosely may be waiting for the others.
    [[nodiscard]] Standings culprits_alone() const {
        if (stuck_.empty() || !workers_.empty()) return {};
        // One that has finished waits for the rest, and so does not hold them.
        const auto weight = [](const Standing* rank) {
            return rank->cause.name == "exited" ? Grip::passing : rank->cause.grip;
        };
        const auto firmest = weight(*std::ranges::max_element(stuck_, {}, weight));
        if (firmest == Grip::passing || (firmest == Grip::idle && !unread_.empty())) return {};
        auto culprits = select(
            stuck_, [&](const Standing& rank) { return weight(&rank) >= std::min(firmest, Grip::blocked); });
        if (firmest != Grip::idle || culprits.size() < situation_.standings.size() || culprits.size() == 1)
            return culprits;

        std::map<std::size_t, std::size_t> crowd;
        for (const auto* rank : culprits) ++crowd[rank->cause.site->place];
        const auto largest =
            std::ranges::max_element(crowd, {}, [](const auto& place) { return place.second; })->second;
        const auto odd =
            select(culprits, [&](const Standing& rank) { return crowd[rank.cause.site->place] < largest; });
        return crowd.size() == 1 || !odd.empty() ? odd : culprits;
    }

    [[nodiscard]] Verdict start(Kind kind, const Standings& culprits) const {
        Verdict verdict{.kind = kind, .observed_seconds = situation_.seconds, .culprits = ranks_of(culprits)};
        if (culprits.empty()) return verdict;
        const auto* first =
            *std::ranges::max_element(culprits, {}, [](auto* rank) { return rank->cause.grip; });
        verdict.cause = first->cause.name;
        verdict.where = first->place();
        verdict.next = with_host(first->cause.next, *first);
        return verdict;
    }

    [[nodiscard]] Conclusion hung(const Standings& culprits, const std::vector<Deadlock>& deadlocks) const {
        Conclusion conclusion{start(Kind::hung, culprits)};
        auto& verdict = conclusion.verdict;
        std::vector<std::string> parts;
        if (!culprits.empty()) parts.push_back(blame(culprits, conclusion));
        const bool some_are_named = !culprits.empty() || std::ranges::any_of(deadlocks, [](auto& one) {
            return !one.culprits.empty();
        });
        for (const auto& deadlock : deadlocks) {
            if (deadlock.culprits.empty() && (some_are_named || !parts.empty())) continue;
            verdict.culprits.insert(deadlock.culprits);
            if (parts.size() >= 2) continue;
            if (parts.empty()) adopt(deadlock, conclusion);
            parts.push_back(deadlock.summary);
            verdict.evidence.insert(verdict.evidence.end(), deadlock.evidence.begin(),
                                    deadlock.evidence.end());
        }
        if (parts.empty()) parts.push_back(blame_nobody(verdict));
        verdict.certain &= unread_.empty() && std::ssize(situation_.standings) == situation_.size;
        const auto lead = workers_.empty() ? "nothing advanced in " : "part of the job has stood still for ";
        verdict.summary = fmt::format("{}{}; {}.", lead, seconds_text(situation_.seconds), join(parts, "; "));
        return conclusion;
    }

    std::string blame(const Standings& culprits, Conclusion& conclusion) const {
        auto& verdict = conclusion.verdict;
        conclusion.grip = (*std::ranges::max_element(culprits, {}, [](auto* rank) {
                              return rank->cause.grip;
                          }))->cause.grip;
        const bool is_starting = std::ranges::any_of(
            situation_.parties, [](auto& party) { return party.kind == Party::Kind::startup; });
        verdict.certain = !waiters_.empty() && !is_starting && workers_.empty() &&
                          std::ranges::all_of(culprits, [](auto* rank) { return rank->cause.proven; });
        if (is_starting && verdict.cause == "missing") verdict.cause = "rendezvous";
        const auto& text = culprits.front()->cause.text;
        const auto held = select(stuck_, [&](const Standing& rank) {
            return rank.may_await_rank() && !verdict.culprits.contains(rank.number());
        });
        const auto others = waiters_.size() + held.size();
        if (others > 0)
            return introduce(culprits) + ' ' +
                   agree(verdict.culprits, "holds up " + count_of(others, "rank"));
        const bool are_alike =
            std::ranges::all_of(culprits, [&](auto* rank) { return rank->cause.text == text; });
        return introduce(culprits) + ' ' + agree(verdict.culprits, are_alike ? text : "is stuck");
    }

    void adopt(const Deadlock& deadlock, Conclusion& conclusion) const {
        auto& verdict = conclusion.verdict;
        verdict.cause = deadlock.cause;
        verdict.certain = deadlock.certain;
        verdict.next = deadlock.next;
        conclusion.grip = deadlock.certain ? Grip::fixed : Grip::idle;
        const auto* first = situation_.find(deadlock.first.value_or(
            deadlock.culprits.empty() ? waiters_.first() : deadlock.culprits.first()));
        if (first != nullptr) verdict.where = first->place();
    }

    /// All are held alike, so the cause is something that they share.
    std::string blame_nobody(Verdict& verdict) const {
        const Standing& first = stuck_.empty() ? situation_.standings.front() : *stuck_.front();
        verdict.cause = first.cause.name.empty() ? "collective" : first.cause.name;
        verdict.where = first.place();
        verdict.next = with_host(first.cause.next, first);
        return stuck_.empty() ? "no rank can be named"
                              : fmt::format("no rank can be named, as each {}", first.cause.text);
    }

    [[nodiscard]] bool has_no_process() const {
        const auto is_missing = [](const Standing& rank) {
            return rank.rank->process->state == State::missing;
        };
        return std::ssize(situation_.standings) == situation_.size &&
               std::ranges::all_of(situation_.standings, is_missing);
    }

    [[nodiscard]] Conclusion not_started() const {
        auto verdict = start(Kind::hung, {});
        verdict.cause = "rendezvous";
        verdict.summary =
            fmt::format("nothing advanced in {}; the job's launcher runs, but none of its ranks does.",
                        seconds_text(situation_.seconds));
        verdict.next =
            "if it waits for other nodes, check that each was started, with the same address and id";
        return {verdict};
    }

    [[nodiscard]] Conclusion busy(const Standings& workers, const RankSet& waiters) const {
        auto verdict = start(Kind::busy, workers);
        const auto& text = workers.front()->cause.text;
        verdict.summary = fmt::format("{} {} for {}, which {}.", count_of(waiters.size(), "rank"),
                                      agree(waiters, "waits"), introduce(workers),
                                      agree(verdict.culprits, workers.size() == 1 ? text : "is working"));
        verdict.next = look_again(workers);
        return {verdict};
    }

    [[nodiscard]] std::string look_again(const Standings& workers) const {
        double left = 0;
        for (const auto* rank : workers) left = std::max(left, rank->cause.seconds_left);
        if (left == 0) return {};
        return fmt::format("'ranktop why --window {:.0f}' outlasts the sleep",
                           std::ceil(left + situation_.seconds));
    }

    [[nodiscard]] Conclusion moving() const {
        if (const auto stragglers = find_stragglers(situation_.standings)) return slow(*stragglers);
        auto verdict = start(Kind::healthy, {});
        const auto only_sleeps = [](const Standing* rank) { return rank->cause.grip == Grip::passing; };
        if (std::ranges::all_of(workers_, only_sleeps)) {
            verdict.summary = fmt::format("nothing advanced in {}, but nothing is stuck either: {}.",
                                          seconds_text(situation_.seconds),
                                          say(ranks_of(workers_), workers_.front()->cause.text));
            verdict.next = look_again(workers_);
        } else if (workers_.size() == situation_.standings.size()) {
            verdict.summary = fmt::format("the job advanced in {}, and no rank holds up the others.",
                                          seconds_text(situation_.seconds));
        } else {
            const auto advancing = ranks_of(workers_);
            RankSet others;
            for (const auto& standing : situation_.standings) {
                if (!advancing.contains(standing.number())) others.insert(standing.number());
            }
            verdict.summary =
                fmt::format("{} advanced in {} without waiting for {}, which showed no progress.",
                            ranks_text(advancing), seconds_text(situation_.seconds), ranks_text(others));
        }
        return {verdict};
    }

    [[nodiscard]] Conclusion slow(const Stragglers& stragglers) const {
        const auto culprits =
            select(workers_, [&](const Standing& rank) { return stragglers.ranks.contains(rank.number()); });
        auto verdict = start(Kind::slow, culprits);
        const auto* site = culprits.front()->usual_outside;
        verdict.cause = "straggler";
        verdict.where = site == nullptr ? std::nullopt : site->place_on(culprits.front()->number());
        verdict.summary =
            fmt::format("the job advances, but the others spend {:.0f}% of their time waiting for {}.",
                        stragglers.others_waiting * 100, introduce(culprits));
        verdict.evidence.push_back(
            say(verdict.culprits,
                fmt::format("was found waiting in {:.0f}% of the looks", stragglers.their_waiting * 100)));
        verdict.next = "'ranktop profile' shows the functions in which the ranks differ";
        return {verdict};
    }

    [[nodiscard]] Conclusion unknown() const {
        auto verdict = start(Kind::unknown, unread_);
        verdict.culprits = {};
        const auto unseen =
            unread_.empty() ? std::string("ranks that were not looked at") : introduce(unread_);
        const auto held = situation_.standings.size() - unread_.size() - workers_.size();
        if (unread_.empty()) verdict.next = "look at all ranks of the job";
        if (held > 0 && workers_.empty()) {
            verdict.cause = stalled_unseen_cause;
            verdict.summary =
                fmt::format("{} stood still for {}, perhaps waiting for {}, of which too little is known.",
                            count_of(held, "rank"), seconds_text(situation_.seconds), unseen);
        } else {
            verdict.summary = fmt::format("too little is known of {}.", unseen);
        }
        return {verdict};
    }

    const Situation& situation_;
    RankSet waiters_;
    RankSet surely_awaited_;
    bool any_may_be_awaited_ = false;
    bool all_must_come_ = false;  ///< Whether a wait with unknown peers is of a kind that needs them all.
    Standings stuck_, workers_, unread_;
};

}  // namespace

Conclusion conclude(const Situation& situation) {
    return Reasoner(situation).conclude();
}

}  // namespace ranktop::hang
