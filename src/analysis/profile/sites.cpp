#include "analysis/profile/sites.hpp"

namespace ranktop {

Sites::Sites(const Profile& profile, Detail detail) {
    // Stacks share their frames, so most are met many times.
    std::unordered_map<const Frame*, SiteId> met;
    for (const auto& stack : profile.stacks) {
        auto& path = paths_.emplace_back();
        path.reserve(stack.frames().size());
        for (const auto& frame : stack.frames()) {
            const auto [place, is_new] = met.try_emplace(&*frame);
            if (is_new) {
                auto site = *frame;
                if (detail == Detail::functions) site.line.reset();
                place->second = number(std::move(site));
            }
            path.push_back(place->second);
        }
    }
    for (const auto& [rank_number, rank] : profile.ranks) {
        for (const auto& [strand, stacks] : rank.strands) {
            const auto [headings, is_new] = headings_.try_emplace(strand);
            if (is_new && strand.child) headings->second.push_back(number({.function = "[child process]"}));
            if (is_new && !strand.name.empty())
                headings->second.push_back(number({.function = "[thread " + strand.name + "]"}));
        }
    }
}

SitePath Sites::path(const Strand& strand, StackId stack) const {
    auto whole = headings_.at(strand);
    whole.insert(whole.end(), paths_[stack].begin(), paths_[stack].end());
    return whole;
}

void Sites::sum(const RankProfile& rank, std::map<SitePath, std::uint64_t>& sums) const {
    for (const auto& [strand, stacks] : rank.strands) {
        for (const auto& [stack, counts] : stacks) {
            if (counts.samples > 0) sums[path(strand, stack)] += counts.samples;
        }
    }
}

SiteId Sites::number(Frame frame) {
    const auto [place, is_new] = numbers_.try_emplace(FrameRef(std::move(frame)), frames_.size());
    if (is_new) frames_.push_back(place->first);
    return place->second;
}

}  // namespace ranktop
