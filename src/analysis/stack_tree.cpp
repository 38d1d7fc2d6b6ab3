#include "analysis/stack_tree.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/breath.hpp"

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

std::vector<Bundle> split_at(std::size_t depth, const Bundle& bundle, std::span<const Group> groups) {
    std::vector<Bundle> parts;
    std::unordered_map<FrameRef, std::size_t> by_next_frame;
    std::size_t of_ended = bundle.groups.size();
    for (const auto index : bundle.groups) {
        const auto frames = groups[index].stack.frames();
        if (depth >= frames.size()) of_ended = std::min(of_ended, parts.size());
        const auto part = depth < frames.size()
                              ? by_next_frame.try_emplace(frames[depth], parts.size()).first->second
                              : of_ended;
        if (part == parts.size()) parts.push_back({.begin = depth});
        parts[part].groups.push_back(index);
        parts[part].rank_count += std::ssize(groups[index].members);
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
        breathe();
        const auto& bundle = waiting.front();
        auto& branch = branches_[index];
        branch.group = bundle.groups.front();
        branch.begin = bundle.begin;
        branch.end = end_of_agreement(bundle, groups);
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
    deal_ranks(groups);
}

// In rising order, so that each set only grows at its end.
void StackTree::deal_ranks(std::span<const Group> groups) {
    std::vector<std::pair<RankSet::Range, std::size_t>> leaves;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        if (groups[index].hole) continue;
        for (const auto range : groups[index].ranks.ranges())
            leaves.emplace_back(range, leaf_of_group_[index]);
    }
    std::ranges::sort(leaves, {}, [](const auto& leaf) { return leaf.first.first; });
    for (auto [range, branch] : leaves) {
        breathe();
        for (; branch != 0; branch = branches_[branch].parent) branches_[branch].ranks.insert(range);
        branches_.front().ranks.insert(range);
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
