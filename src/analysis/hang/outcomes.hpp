#pragma once

#include <algorithm>
#include <vector>

#include "analysis/hang/conclusion.hpp"
#include "analysis/hang/stragglers.hpp"
#include "analysis/rules/deadlocks.hpp"

// Each outcome of the reasoning, as a verdict in words.
namespace ranktop::hang {

using Standings = std::vector<const Standing*>;

/// Every rank is in one of these.
struct Roles {
    const Situation& situation;
    RankSet waiters;
    Standings stuck, workers, unread;
};

Standings select(const Standings& standings, const auto& test) {
    Standings chosen;
    std::ranges::copy_if(standings, std::back_inserter(chosen),
                         [&](const Standing* rank) { return test(*rank); });
    return chosen;
}

RankSet ranks_of(const Standings& standings);

Conclusion hung(const Roles& roles, const Standings& culprits, const std::vector<Deadlock>& deadlocks);
Conclusion not_started(const Roles& roles);
Conclusion busy(const Roles& roles, const Standings& workers, const RankSet& waiters);
Conclusion healthy(const Roles& roles);
Conclusion slow(const Roles& roles, const Stragglers& stragglers);
Conclusion unknown(const Roles& roles);

}  // namespace ranktop::hang
