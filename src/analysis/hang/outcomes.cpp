#include "analysis/hang/outcomes.hpp"

#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::hang {
namespace {

using Kind = Verdict::Kind;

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

Verdict start(const Roles& roles, Kind kind, const Standings& culprits) {
    Verdict verdict{
        .kind = kind, .observed_seconds = roles.situation.seconds, .culprits = ranks_of(culprits)};
    if (culprits.empty()) return verdict;
    const auto* first = *std::ranges::max_element(culprits, {}, [](auto* rank) { return rank->cause.grip; });
    verdict.cause = first->cause.name;
    verdict.where = first->place();
    verdict.next = with_host(first->cause.next, *first);
    return verdict;
}

std::string blame(const Roles& roles, const Standings& culprits, Conclusion& conclusion) {
    auto& verdict = conclusion.verdict;
    conclusion.grip =
        (*std::ranges::max_element(culprits, {}, [](auto* rank) { return rank->cause.grip; }))->cause.grip;
    const bool is_starting = std::ranges::any_of(
        roles.situation.parties, [](auto& party) { return party.kind == Party::Kind::startup; });
    verdict.certain = !roles.waiters.empty() && !is_starting && roles.workers.empty() &&
                      std::ranges::all_of(culprits, [](auto* rank) { return rank->cause.proven; });
    if (is_starting && verdict.cause == "missing") verdict.cause = "rendezvous";
    const auto& text = culprits.front()->cause.text;
    const auto held = select(roles.stuck, [&](const Standing& rank) {
        return rank.may_await_rank() && !verdict.culprits.contains(rank.number());
    });
    const auto others = roles.waiters.size() + held.size();
    if (others > 0)
        return introduce(culprits) + ' ' + agree(verdict.culprits, "holds up " + count_of(others, "rank"));
    const bool are_alike =
        std::ranges::all_of(culprits, [&](auto* rank) { return rank->cause.text == text; });
    return introduce(culprits) + ' ' + agree(verdict.culprits, are_alike ? text : "is stuck");
}

void adopt(const Roles& roles, const Deadlock& deadlock, Conclusion& conclusion) {
    auto& verdict = conclusion.verdict;
    verdict.cause = deadlock.cause;
    verdict.certain = deadlock.certain;
    verdict.next = deadlock.next;
    conclusion.grip = deadlock.certain ? Grip::fixed : Grip::idle;
    const auto* first = roles.situation.find(deadlock.first.value_or(
        deadlock.culprits.empty() ? roles.waiters.first() : deadlock.culprits.first()));
    if (first != nullptr) verdict.where = first->place();
}

/// All are held alike, so the cause is something that they share.
std::string blame_nobody(const Roles& roles, Verdict& verdict) {
    const Standing& first = roles.stuck.empty() ? roles.situation.standings.front() : *roles.stuck.front();
    verdict.cause = first.cause.name.empty() ? "collective" : first.cause.name;
    verdict.where = first.place();
    verdict.next = with_host(first.cause.next, first);
    return roles.stuck.empty() ? "no rank can be named"
                               : fmt::format("no rank can be named, as each {}", first.cause.text);
}

std::string look_again(const Roles& roles, const Standings& workers) {
    double left = 0;
    for (const auto* rank : workers) left = std::max(left, rank->cause.seconds_left);
    if (left == 0) return {};
    return fmt::format("'ranktop why --window {:.0f}' outlasts the sleep",
                       std::ceil(left + roles.situation.seconds));
}

}  // namespace

RankSet ranks_of(const Standings& standings) {
    RankSet ranks;
    for (const auto* standing : standings) ranks.insert(standing->number());
    return ranks;
}

Conclusion hung(const Roles& roles, const Standings& culprits, const std::vector<Deadlock>& deadlocks) {
    Conclusion conclusion{start(roles, Kind::hung, culprits)};
    auto& verdict = conclusion.verdict;
    std::vector<std::string> parts;
    if (!culprits.empty()) parts.push_back(blame(roles, culprits, conclusion));
    const bool some_are_named =
        !culprits.empty() || std::ranges::any_of(deadlocks, [](auto& one) { return !one.culprits.empty(); });
    for (const auto& deadlock : deadlocks) {
        if (deadlock.culprits.empty() && (some_are_named || !parts.empty())) continue;
        verdict.culprits.insert(deadlock.culprits);
        if (parts.size() >= 2) continue;
        if (parts.empty()) adopt(roles, deadlock, conclusion);
        parts.push_back(deadlock.summary);
        verdict.evidence.insert(verdict.evidence.end(), deadlock.evidence.begin(), deadlock.evidence.end());
    }
    if (parts.empty()) parts.push_back(blame_nobody(roles, verdict));
    verdict.certain &= roles.unread.empty() && std::ssize(roles.situation.standings) == roles.situation.size;
    const auto lead = roles.workers.empty() ? "nothing advanced in " : "part of the job has stood still for ";
    verdict.summary =
        fmt::format("{}{}; {}.", lead, seconds_text(roles.situation.seconds), join(parts, "; "));
    return conclusion;
}

Conclusion not_started(const Roles& roles) {
    auto verdict = start(roles, Kind::hung, {});
    verdict.cause = "rendezvous";
    verdict.summary =
        fmt::format("nothing advanced in {}; the job's launcher runs, but none of its ranks does.",
                    seconds_text(roles.situation.seconds));
    verdict.next = "if it waits for other nodes, check that each was started, with the same address and id";
    return {verdict};
}

Conclusion busy(const Roles& roles, const Standings& workers, const RankSet& waiters) {
    auto verdict = start(roles, Kind::busy, workers);
    const auto& text = workers.front()->cause.text;
    const auto wait =
        roles.waiters.empty() ? agree(waiters, "is blocked") + ", perhaps waiting" : agree(waiters, "waits");
    verdict.summary =
        fmt::format("{} {} for {}, which {}.", count_of(waiters.size(), "rank"), wait, introduce(workers),
                    agree(verdict.culprits, workers.size() == 1 ? text : "is working"));
    verdict.next = look_again(roles, workers);
    return {verdict};
}

Conclusion healthy(const Roles& roles) {
    auto verdict = start(roles, Kind::healthy, {});
    const auto only_sleeps = [](const Standing* rank) { return rank->cause.grip == Grip::passing; };
    if (std::ranges::all_of(roles.workers, only_sleeps)) {
        verdict.summary = fmt::format("nothing advanced in {}, but nothing is stuck either: {}.",
                                      seconds_text(roles.situation.seconds),
                                      say(ranks_of(roles.workers), roles.workers.front()->cause.text));
        verdict.next = look_again(roles, roles.workers);
    } else if (roles.workers.size() == roles.situation.standings.size()) {
        verdict.summary = fmt::format("the job advanced in {}, and no rank holds up the others.",
                                      seconds_text(roles.situation.seconds));
    } else {
        const auto advancing = ranks_of(roles.workers);
        RankSet others;
        for (const auto& standing : roles.situation.standings) {
            if (!advancing.contains(standing.number())) others.insert(standing.number());
        }
        verdict.summary =
            fmt::format("{} advanced in {} without waiting for {}, which showed no progress.",
                        ranks_text(advancing), seconds_text(roles.situation.seconds), ranks_text(others));
    }
    return {verdict};
}

Conclusion slow(const Roles& roles, const Stragglers& stragglers) {
    const auto culprits =
        select(roles.workers, [&](const Standing& rank) { return stragglers.ranks.contains(rank.number()); });
    auto verdict = start(roles, Kind::slow, culprits);
    const auto* site = culprits.front()->usual_outside;
    verdict.cause = "straggler";
    verdict.where = site == nullptr ? std::nullopt : site->place_on(culprits.front()->number());
    verdict.summary =
        fmt::format("the job advances, but the others spend {:.0f}% of their time waiting for {}.",
                    stragglers.others_waiting * 100, introduce(culprits));
    verdict.evidence.push_back(say(verdict.culprits, fmt::format("was found waiting in {:.0f}% of the looks",
                                                                 stragglers.their_waiting * 100)));
    verdict.next = "'ranktop profile' shows the functions in which the ranks differ";
    return {verdict};
}

Conclusion unknown(const Roles& roles) {
    auto verdict = start(roles, Kind::unknown, roles.unread);
    verdict.culprits = {};
    const auto unseen =
        roles.unread.empty() ? std::string("ranks that were not looked at") : introduce(roles.unread);
    const auto held = roles.situation.standings.size() - roles.unread.size() - roles.workers.size();
    if (roles.unread.empty()) verdict.next = "look at all ranks of the job";
    if (held > 0 && roles.workers.empty()) {
        verdict.cause = stalled_unseen_cause;
        verdict.summary =
            fmt::format("{} stood still for {}, perhaps waiting for {}, of which too little is known.",
                        count_of(held, "rank"), seconds_text(roles.situation.seconds), unseen);
    } else {
        verdict.summary = fmt::format("too little is known of {}.", unseen);
    }
    return {verdict};
}

}  // namespace ranktop::hang
