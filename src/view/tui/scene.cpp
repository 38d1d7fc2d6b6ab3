#include "view/tui/scene.hpp"

#include <algorithm>

#include "view/text/phrases.hpp"

namespace ranktop::tui {

Scene::Scene(std::shared_ptr<const Snapshot> shown)
    : snapshot(std::move(shown)),
      groups(group_ranks_holes_last(*snapshot)),
      tree(groups),
      group_by_index(snapshot->ranks.size()) {
    for (std::size_t group = 0; group < groups.size(); ++group) {
        for (const auto* rank : groups[group].members) group_by_index[rank - snapshot->ranks.data()] = group;
    }
}

std::optional<std::size_t> Scene::index_of(int rank) const {
    const auto found = std::ranges::lower_bound(snapshot->ranks, rank, {}, &Rank::number);
    if (found == snapshot->ranks.end() || found->number != rank) return std::nullopt;
    return found - snapshot->ranks.begin();
}

std::optional<std::size_t> Scene::group_of(int rank) const {
    const auto index = index_of(rank);
    return index ? std::optional(group_by_index[*index]) : std::nullopt;
}

std::span<const Parting> Scene::partings(std::size_t group, const RowOptions& options) const {
    if (options.partings == 0) return {};
    return groups[group].memo.of([&] { return tree.partings(group, RowOptions().partings); });
}

const Line& Scene::facts(const Glyphs& glyphs) const {
    return memo.of([&] { return job_facts(*snapshot, groups, glyphs); });
}

Line Scene::mark_of_rank(int rank, const Glyphs& glyphs) const {
    const auto& group = groups[*group_of(rank)];
    return !group.hole && blame.ranks().contains(rank) ? blame.mark(glyphs)
                                                       : mark_of(group, glyphs).slice(0, 1);
}

}  // namespace ranktop::tui
