#include "analysis/profile/summary.hpp"

#include <algorithm>
#include <numeric>

namespace ranktop {
namespace {

std::vector<std::uint64_t> samples_by_stack(const Profile& profile) {
    std::vector<std::uint64_t> samples(profile.stacks.size());
    for (const auto& [number, rank] : profile.ranks) {
        for (const auto& [strand, stacks] : rank.strands) {
            for (const auto& [stack, counts] : stacks) samples[stack] += counts.samples;
        }
    }
    return samples;
}

std::vector<Hotspot> hotspots_of(const Profile& profile, const Sites& functions, std::size_t limit) {
    const auto samples = samples_by_stack(profile);
    std::vector<std::uint64_t> own(functions.size());
    for (StackId stack = 0; stack < samples.size(); ++stack) {
        if (!functions.path(stack).empty()) own[functions.path(stack).back()] += samples[stack];
    }
    std::vector<SiteId> order(functions.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](SiteId a, SiteId b) { return std::pair(own[b], a) < std::pair(own[a], b); });

    const auto all = profile.samples();
    std::vector<Hotspot> hotspots;
    for (const auto site : order) {
        if (hotspots.size() == limit || own[site] == 0) break;
        std::uint64_t total = 0;
        for (StackId stack = 0; stack < samples.size(); ++stack) {
            if (std::ranges::count(functions.path(stack), site) > 0) total += samples[stack];
        }
        hotspots.push_back({functions[site], share_of(own[site], all), share_of(total, all)});
    }
    return hotspots;
}

}  // namespace

ProfileSummary summarize_profile(const Profile& profile, std::size_t function_limit) {
    const Sites functions(profile, Detail::functions);
    return {.hotspots = hotspots_of(profile, functions, function_limit),
            .waiting = waiting_by_rank(profile),
            .differences = differences_between_ranks(profile, functions, function_limit)};
}

}  // namespace ranktop
