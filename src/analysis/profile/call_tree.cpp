#include "analysis/profile/call_tree.hpp"

#include "analysis/profile/waiting.hpp"

namespace ranktop {
namespace {

class Builder {
public:
    Builder(const Profile& profile, const Sites& sites) : sites_(sites), waits_(peer_waits_in(profile)) {}

    void add(const Strand& strand, StackId stack, std::uint64_t samples) {
        for (auto node = leaf_of(strand, stack);; node = nodes_[node].parent) {
            if (of_rank_[node] == 0) touched_.push_back(node);
            of_rank_[node] += samples;
            if (waits_[stack]) nodes_[node].waiting += samples;
            if (node == 0) break;
        }
    }

    /// `side` is the mean that the rank is one of `side_size` in.
    void end_rank(int rank, std::uint64_t moments, double CallNode::* side, std::size_t side_size) {
        for (const auto index : std::exchange(touched_, {})) {
            auto& node = nodes_[index];
            const auto samples = std::exchange(of_rank_[index], 0);
            const double share = share_of(samples, moments);
            node.samples += samples;
            node.ranks.insert(rank);
            node.shares.add({rank, share});
            node.*side += share / static_cast<double>(side_size);
        }
    }

    std::vector<CallNode> take() { return std::move(nodes_); }

private:
    std::uint32_t leaf_of(const Strand& strand, StackId stack) {
        const auto [leaf, is_new] = leaves_[strand].try_emplace(stack, 0);
        if (!is_new) return leaf->second;
        for (const auto site : sites_.path(strand, stack)) leaf->second = child_of(leaf->second, site);
        return leaf->second;
    }

    std::uint32_t child_of(std::uint32_t parent, SiteId site) {
        const auto [edge, is_new] = edges_.try_emplace(std::uint64_t{parent} << 32 | site, nodes_.size());
        if (is_new) {
            nodes_.push_back({.site = site, .parent = parent});
            nodes_[parent].children.push_back(edge->second);
            of_rank_.push_back(0);
        }
        return edge->second;
    }

    const Sites& sites_;
    std::vector<std::optional<std::string>> waits_;
    std::vector<CallNode> nodes_{1};
    std::unordered_map<std::uint64_t, std::uint32_t> edges_;
    std::map<Strand, std::unordered_map<StackId, std::uint32_t>> leaves_;
    std::vector<std::uint64_t> of_rank_{0};  ///< The present rank's samples, by node.
    std::vector<std::uint32_t> touched_;
};

}  // namespace

std::vector<CallNode> call_tree(const Profile& profile, const Sites& sites, const RankSet& chosen) {
    std::size_t chosen_size = 0;
    std::size_t rest_size = 0;
    for (const auto& [number, rank] : profile.ranks) {
        if (rank.moments(profile.plan.mode) > 0) ++(chosen.contains(number) ? chosen_size : rest_size);
    }
    Builder builder(profile, sites);
    for (const auto& [number, rank] : profile.ranks) {
        for (const auto& [strand, stacks] : rank.strands) {
            for (const auto& [stack, counts] : stacks) {
                if (counts.samples > 0) builder.add(strand, stack, counts.samples);
            }
        }
        const bool is_chosen = chosen.contains(number);
        builder.end_rank(number, rank.moments(profile.plan.mode),
                         is_chosen ? &CallNode::chosen : &CallNode::rest,
                         std::max<std::size_t>(is_chosen ? chosen_size : rest_size, 1));
    }
    return builder.take();
}

}  // namespace ranktop
