#pragma once

#include <cstddef>
#include <optional>

#include "view/text/line.hpp"
#include "view/tui/scene.hpp"

namespace ranktop::tui {

/// All ranks in one line, marked as their groups are. Where a cell stands for several, the most unusual
/// one shows. The scene must outlive the map.
class RankMap {
public:
    RankMap(const Scene& scene, int width);

    [[nodiscard]] Line line(std::optional<std::size_t> selected_group, const Glyphs& glyphs) const;

    /// The rank that shows at `x`.
    [[nodiscard]] std::optional<int> rank_at(int x, std::optional<std::size_t> selected_group) const;

private:
    [[nodiscard]] std::size_t index_in(int cell, std::optional<std::size_t> selected_group) const;

    const Scene* scene_;
    int left_ = 0;
    int cells_ = 0;
    int cell_width_ = 1;
};

}  // namespace ranktop::tui
