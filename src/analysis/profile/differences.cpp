#include "analysis/profile/differences.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "analysis/library_frames.hpp"

namespace ranktop {
namespace {

constexpr std::size_t max_candidates = 400;
constexpr double least_spread = 0.02;
constexpr double alike_within = 0.25;  // Of the spread.

struct Sampled {
    int number;
    const RankProfile* rank;
    std::uint64_t moments;
};

struct Candidate {
    SiteId site = 0;
    ShareRange range;
    StackId example = 0;  ///< The stack with it that took most of a rank's time.
    double example_share = 0;
    std::vector<double> shares;  ///< Of each sampled rank.

    [[nodiscard]] double spread() const { return range.most.share - range.least.share; }
};

class Comparison {
public:
    Comparison(const Profile& profile, const Sites& sites) : mode_(profile.plan.mode), sites_(sites) {
        std::uint64_t most = 1;
        for (const auto& [number, rank] : profile.ranks)
            most = std::max(most, ranks_.emplace_back(number, &rank, rank.moments(mode_)).moments);
        // The shares of a rank that was hardly seen say little.
        std::erase_if(ranks_, [&](const Sampled& rank) { return rank.moments * 10 < most; });
        for (const auto& rank : ranks_)
            fewest_moments_ = std::min(fewest_moments_, static_cast<double>(rank.moments));
    }

    /// Shares of all ranks are kept only for the few functions that differ most.
    std::vector<Candidate> candidates() {
        auto found = survey();
        std::erase_if(found, [this](const Candidate& one) { return one.spread() < noise_of(one); });
        std::ranges::sort(found, std::greater{},
                          [](const auto& one) { return std::pair(one.spread(), one.site); });
        if (found.size() > max_candidates) found.resize(max_candidates);
        for (const auto& rank : ranks_) {
            const auto shares = shares_of(rank, [](auto...) {});
            for (auto& one : found) {
                const auto share = shares.find(one.site);
                one.shares.push_back(share == shares.end() ? 0 : share->second);
            }
        }
        return found;
    }

    /// Whether one calls the other, and they differ between ranks in the same way.
    [[nodiscard]] bool are_alike(const Candidate& wide, const Candidate& other) const {
        if (!depth_in(wide.example, other.site) && !depth_in(other.example, wide.site)) return false;
        ShareRange gaps;
        for (std::size_t i = 0; i < ranks_.size(); ++i) gaps.add({0, wide.shares[i] - other.shares[i]});
        return gaps.most.share - gaps.least.share <= alike_within * wide.spread();
    }

    /// The user's innermost function says most; failing one, the call that enters a library.
    [[nodiscard]] std::pair<bool, long> merit(const Candidate& one) const {
        const auto depth = depth_in(one.example, one.site).value_or(0);
        const bool is_own = !library_of(sites_[one.site]);
        return {is_own, is_own ? depth : -depth};
    }

    [[nodiscard]] FunctionSpread describe(const Candidate& one) const {
        FunctionSpread difference{.function = sites_[one.site]};
        ShareRange range;
        for (std::size_t i = 0; i < ranks_.size(); ++i) {
            range.add({ranks_[i].number, one.shares[i]});
            if (one.shares[i] > one.range.least.share + one.spread() / 2)
                difference.high.insert(ranks_[i].number);
        }
        auto sorted = one.shares;
        std::ranges::sort(sorted);
        difference.least = range.least;
        difference.most = range.most;
        difference.median = (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
        return difference;
    }

private:
    /// `note` gets each function of each stack, the stack and its share.
    template <typename Note>
    std::unordered_map<SiteId, double> shares_of(const Sampled& rank, Note note) {
        std::unordered_map<SiteId, double> shares;
        for (const auto& [strand, stacks] : rank.rank->strands) {
            if (strand.child || (mode_ == ProfileMode::wall && !strand.main)) continue;
            for (const auto& [stack, counts] : stacks) {
                const double share = share_of(counts.samples, rank.moments);
                ++visit_;
                for (const auto site : sites_.path(stack)) {
                    // A function that recurses counts once.
                    if (std::exchange(last_visits_[site], visit_) == visit_) continue;
                    shares[site] += share;
                    note(site, stack, share);
                }
            }
        }
        return shares;
    }

    std::vector<Candidate> survey() {
        std::vector<Candidate> all(sites_.size());
        const auto note = [&](SiteId site, StackId stack, double share) {
            if (share <= all[site].example_share) return;
            all[site].example = stack;
            all[site].example_share = share;
        };
        for (const auto& rank : ranks_) {
            for (const auto& [site, share] : shares_of(rank, note)) all[site].range.add({rank.number, share});
        }
        for (SiteId site = 0; site < all.size(); ++site) {
            all[site].site = site;
            if (all[site].range.count < std::max<std::size_t>(ranks_.size(), 1))
                all[site].range.least.share = 0;
        }
        return all;
    }

    /// The spread that sampling alone could give: the extremes of many ranks lie further apart.
    [[nodiscard]] double noise_of(const Candidate& one) const {
        if (ranks_.size() < 2) return std::numeric_limits<double>::infinity();
        const double middle = std::clamp(one.range.least.share + one.spread() / 2, 0.01, 0.99);
        const double deviations = 2 + 2 * std::sqrt(2 * std::log(static_cast<double>(ranks_.size())));
        return std::max(least_spread, deviations * std::sqrt(middle * (1 - middle) / fewest_moments_));
    }

    [[nodiscard]] std::optional<long> depth_in(StackId stack, SiteId site) const {
        const auto path = sites_.path(stack);
        const auto place = std::ranges::find(path, site);
        return place == path.end() ? std::nullopt : std::optional(place - path.begin());
    }

    ProfileMode mode_;
    const Sites& sites_;
    std::vector<Sampled> ranks_;
    double fewest_moments_ = std::numeric_limits<double>::infinity();
    std::vector<std::uint64_t> last_visits_ = std::vector<std::uint64_t>(sites_.size());
    std::uint64_t visit_ = 0;
};

}  // namespace

std::vector<FunctionSpread> differences_between_ranks(const Profile& profile, const Sites& functions,
                                                      std::size_t limit) {
    Comparison comparison(profile, functions);
    const auto candidates = comparison.candidates();
    struct Chain {
        const Candidate* widest;
        const Candidate* shown;
    };
    std::vector<Chain> chains;
    for (const auto& one : candidates) {
        const auto chain = std::ranges::find_if(
            chains, [&](const Chain& known) { return comparison.are_alike(*known.widest, one); });
        if (chain == chains.end()) {
            if (chains.size() < limit) chains.push_back({&one, &one});
        } else if (comparison.merit(one) > comparison.merit(*chain->shown)) {
            chain->shown = &one;
        }
    }
    std::vector<FunctionSpread> differences;
    differences.reserve(chains.size());
    for (const auto& chain : chains) differences.push_back(comparison.describe(*chain.shown));
    std::ranges::sort(differences, std::greater{},
                      [](const auto& one) { return one.most.share - one.least.share; });
    return differences;
}

}  // namespace ranktop
