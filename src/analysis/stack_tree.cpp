#include "analysis/stack_tree.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <unordered_map>

namespace ranktop {
namespace {

/// Groups whose stacks are known to agree before `begin`.
struct Bundle {
    std::vector<std::size_t> groups;
    std::ptrdiff_t rank_count = 0;
    std::size_t begin = 0;
};

std::size_t end_of_agreement(const Bundle& bundle, std::span<const Group> groups) {
    auto shared = groups[bundle.groups.front()].stack.frames().subspan(bundle.begin);
    for (const auto index : std::span(bundle.groups).subspan(1)) {
        const auto frames = groups[index].stack.frames().subspan(bundle.begin);
        shared = {shared.begin(), std::ranges::mismatch(shared, frames).in1};
    }
    return bundle.begin + shared.size();
}

RankSet ranks_of(const Bundle& bundle, std::span<const Group> groups) {
    std::vector<RankSet::Range> ranges;
    for (const auto index : bundle.groups) {
        std::ranges::copy(groups[index].ranks.ranges(), std::back_inserter(ranges));
    }
    std::ranges::sort(ranges, {}, &RankSet::Range::first);
    RankSet ranks;
    for (const auto range : ranges) ranks.insert(range);
    return ranks;
}

std::vector<Bundle> split_at(std::size_t depth, const Bundle& bundle, std::span<const Group> groups) {
    std::vector<Bundle> parts;
    std::unordered_map<std::optional<FrameRef>, std::size_t> by_next_frame;
    for (const auto index : bundle.groups) {
        const auto frames = groups[index].stack.frames();
        const auto next = depth < frames.size() ? std::optional(frames[depth]) : std::nullopt;
        const auto [entry, is_new] = by_next_frame.try_emplace(next, parts.size());
        if (is_new) parts.push_back({.begin = depth});
        parts[entry->second].groups.push_back(index);
        parts[entry->second].rank_count += std::ssize(groups[index].members);
    }
    std::ranges::sort(parts, {},
                      [](const Bundle& part) { return std::pair(-part.rank_count, part.groups.front()); });
    return parts;
}

}  // namespace

StackTree::StackTree(std::span<const Group> groups) : leaf_of_group_(groups.size()) {
    Bundle all;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        if (!groups[index].hole) all.groups.push_back(index);
    }
    if (all.groups.empty()) return;

    // Branches are finished in the order in which they were added, so the queue needs no indexes.
    std::deque<Bundle> waiting{std::move(all)};
    branches_.emplace_back();
    for (std::size_t index = 0; index < branches_.size(); ++index, waiting.pop_front()) {
        const auto& bundle = waiting.front();
        auto& branch = branches_[index];
        branch.group = bundle.groups.front();
        branch.begin = bundle.begin;
        branch.end = end_of_agreement(bundle, groups);
        branch.ranks = ranks_of(bundle, groups);
        if (bundle.groups.size() == 1) {
            leaf_of_group_[branch.group] = index;
            continue;
        }
        for (auto& part : split_at(branch.end, bundle, groups)) {
            branches_[index].children.push_back(branches_.size());
            branches_.push_back({.parent = index});
            waiting.push_back(std::move(part));
        }
    }
}

std::vector<Parting> StackTree::partings(std::size_t group, std::size_t most) const {
    if (most == 0) return {};
    std::vector<std::size_t> path;
    for (auto index = leaf_of_group_[group]; index != 0; index = branches_[index].parent)
        path.push_back(index);
    std::ranges::reverse(path);
    if (path.size() > most) {
        const auto last = path.back();
        path.resize(most);
        path.back() = last;
    }
    std::vector<Parting> found;
    for (const auto index : path) {
        const auto& branch = branches_[index];
        found.push_back({branch.begin, branches_[branch.parent].ranks.without(branch.ranks)});
    }
    return found;
}

}  // namespace ranktop
