#include "analysis/judge.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/hang/conclusion.hpp"
#include "analysis/hang/findings.hpp"
#include "analysis/job_end.hpp"
#include "model/absence.hpp"
#include "model/packed_ranks.hpp"

namespace ranktop {
namespace {

using Kind = Verdict::Kind;

// A job can stop while we look. These are the shares of the looks at their end that are then judged apart.
constexpr double most_of_the_window = 0.85;
constexpr double end_of_the_window = 0.6;
constexpr std::size_t fewest_looks_of_a_part = 4;

Verdict with_findings(Verdict verdict, const hang::Situation& situation) {
    hang::add_findings(verdict, situation);
    const auto observed =
        fmt::format("looked {} times in {}", situation.looks.size(), hang::seconds_text(situation.seconds));
    if (verdict.kind != Kind::hung || verdict.certain) {
        verdict.evidence.push_back(observed);
    } else {
        verdict.evidence.push_back(
            fmt::format("{}, so this could be a long pause; to be surer, run 'ranktop why --window {:.0f}'",
                        observed, std::min(std::max(60.0, 10 * std::ceil(situation.seconds)), 3600.0)));
    }
    return verdict;
}

/// Whether what the later looks show is truer than what all of them do.
bool overrules(const hang::Conclusion& later, const Verdict& whole, double share) {
    if (later.verdict.kind == Kind::busy) return whole.kind != Kind::slow;
    if (later.verdict.kind != Kind::hung) return false;
    if (later.grip >= hang::Grip::parked) return true;
    return share >= most_of_the_window && (whole.kind == Kind::busy || later.grip == hang::Grip::blocked);
}

/// torchrun imports PyTorch before it starts a rank, and sleeps only once it waits for other nodes.
bool launcher_is_starting(Looks looks) {
    const auto is_missing = [](const Rank& rank) { return rank.process->state == State::missing; };
    if (!std::ranges::all_of(looks.back()->ranks, is_missing)) return false;
    const auto at_work = std::ranges::count_if(looks, [](const auto& look) {
        const auto whole = unpacked(look);
        if (whole->ranks.empty()) return false;
        const auto& error = whole->ranks.front().process->error;
        return error && error->cause == absence::launcher_works;
    });
    return at_work * 4 >= std::ssize(looks);
}

}  // namespace

Verdict judge(Looks looks) {
    if (looks.empty()) return {.summary = "nothing has been observed yet."};
    const Snapshot& last = *looks.back();
    const double seconds = hang::seconds_between(*looks.front(), last);
    if (is_over(last))
        return {.observed_seconds = seconds, .cause = "ended", .summary = "the job has ended."};
    if (last.ranks.empty() || launcher_is_starting(looks))
        return {.observed_seconds = seconds, .summary = "the job's launcher has started no rank yet."};
    if (seconds <= 0)
        return {.summary = "one look cannot show whether a job advances.", .next = "look for longer"};

    hang::Sites sites(last.sources.get());
    const hang::Situation whole(looks, sites);
    const auto verdict = hang::conclude(whole).verdict;
    if (verdict.kind == Kind::hung || verdict.kind == Kind::unknown) return with_findings(verdict, whole);

    std::optional<Verdict> busy;
    for (const double share : {most_of_the_window, end_of_the_window}) {
        const auto count = static_cast<std::size_t>(std::ceil(share * static_cast<double>(looks.size())));
        const auto first = looks.size() - count;
        const auto has_settled = [&](const hang::Standing& rank) { return rank.still_since <= first; };
        if (first == 0 || count < fewest_looks_of_a_part ||
            std::ranges::none_of(whole.standings, has_settled))
            continue;
        const hang::Situation part(looks.subspan(first), sites);
        const auto later = hang::conclude(part);
        if (!overrules(later, verdict, share)) continue;
        if (later.verdict.kind == Kind::hung) return with_findings(later.verdict, part);
        if (verdict.kind != Kind::busy || later.verdict.culprits != verdict.culprits)
            busy = with_findings(later.verdict, part);
    }
    return busy ? *busy : with_findings(verdict, whole);
}

bool shows_stall(const Verdict& verdict) {
    return verdict.kind == Kind::hung || verdict.cause == stalled_unseen_cause;
}

}  // namespace ranktop
