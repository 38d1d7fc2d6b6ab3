#include "view/tui/rank_map.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace ranktop::tui {

RankMap::RankMap(const Scene& scene, int width) : scene_(&scene) {
    const auto& ranks = scene.snapshot->ranks;
    if (ranks.empty()) return;
    const auto digits = [](const Rank& rank) { return static_cast<int>(std::to_string(rank.number).size()); };
    left_ = digits(ranks.front()) + 2;
    const int room = std::max(0, width - left_ - digits(ranks.back()) - 2);
    cells_ = static_cast<int>(std::min<std::size_t>(ranks.size(), room));
    cell_width_ = cells_ * 2 <= room ? 2 : 1;
}

std::size_t RankMap::index_in(int cell, std::optional<std::size_t> selected_group) const {
    const auto start_of = [&](int at) { return scene_->group_by_index.size() * at / cells_; };
    return std::ranges::max(std::views::iota(start_of(cell), start_of(cell + 1)), {}, [&](std::size_t index) {
        const auto place = scene_->group_by_index[index];
        const auto& group = scene_->groups[place];
        const bool blamed = scene_->blame.ranks().contains(scene_->snapshot->ranks[index].number);
        return std::tuple(blamed, group.odd, group.hole.has_value(), place == selected_group);
    });
}

Line RankMap::line(std::optional<std::size_t> selected_group, const Glyphs& glyphs) const {
    if (cells_ == 0) return {};
    const auto& ranks = scene_->snapshot->ranks;
    Line line(" " + std::to_string(ranks.front().number), {Ink::muted});
    for (int cell = 0; cell < cells_; ++cell) {
        const auto index = index_in(cell, selected_group);
        const auto place = scene_->group_by_index[index];
        const auto& group = scene_->groups[place];
        line.pad_to(left_ + (cell * cell_width_));
        if (group.hole || group.odd || scene_->blame.ranks().contains(ranks[index].number)) {
            line.add(scene_->mark_of_rank(ranks[index].number, glyphs));
        } else {
            line.add(glyphs.map_usual, {place == selected_group ? Ink::accent : Ink::muted});
        }
    }
    return line.add(" " + std::to_string(ranks.back().number), {Ink::muted});
}

std::optional<int> RankMap::rank_at(int x, std::optional<std::size_t> selected_group) const {
    const int cell = (x - left_) / cell_width_;
    if (x < left_ || cell >= cells_) return std::nullopt;
    return scene_->snapshot->ranks[index_in(cell, selected_group)].number;
}

}  // namespace ranktop::tui
