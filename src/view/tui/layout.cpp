#include "view/tui/layout.hpp"

#include <algorithm>
#include <utility>

namespace ranktop::tui {

int Layout::column_at(int x) const {
    int column = 0;
    while (column + 1 < columns && column_left(column + 1) <= x) ++column;
    return column;
}

int Layout::text_width() const {
    return std::max(1, (size.width / columns) - box_margin);
}

void put(Grid& grid, Band band, std::span<const Line> lines) {
    std::ranges::copy(lines.first(std::min<std::size_t>(lines.size(), band.height)), grid.begin() + band.top);
}

void put(Grid& grid, Band band, const Line& line) {
    put(grid, band, {&line, 1});
}

int banner_room(int height) {
    return (height >= 7 ? 1 : 0) + (height >= 20 ? 1 : 0) + (height >= 30 ? 1 : 0);
}

Layout compute_layout(Size size, const LayoutNeeds& needs) {
    Layout layout{.size = size};
    const int least_column_width = size.width < 200 ? 38 : 48;
    const auto room = static_cast<std::size_t>(std::max(1, size.width / least_column_width));
    layout.columns =
        static_cast<int>(std::clamp<std::size_t>(needs.columns, 1, needs.side_by_side ? room : 1));

    // Each band appears from a certain height on, so that most of a small screen goes to stacks.
    int height = size.height;
    const auto from = [&](int least, bool wanted = true) { return wanted && height >= least ? 1 : 0; };
    layout.banner.height = std::min(needs.banner_lines, banner_room(height));
    if (needs.timeline) layout.timeline.height = from(9) + from(14) + from(17) + from(20);
    height -= layout.timeline.height;
    layout.box_top.height = from(2);
    layout.keys.height = from(4);
    layout.title.height = from(6);
    layout.box_bottom.height = from(8);
    layout.problems.height = std::min(needs.problem_lines, height / 10);
    layout.subtitle.height = from(12, needs.subtitle) + from(32, needs.subtitle);
    layout.facts.height = from(14);
    layout.hidden.height = from(16, std::cmp_greater(needs.columns, layout.columns));
    layout.source.height = from(10, needs.source) + from(18, needs.source);
    layout.map.height = from(22, needs.map);

    const auto bands = {&layout.title,   &layout.facts,    &layout.map,  &layout.problems,   &layout.banner,
                        &layout.box_top, &layout.subtitle, &layout.rows, &layout.box_bottom, &layout.hidden,
                        &layout.source,  &layout.timeline, &layout.keys};
    int taken = 0;
    for (const auto* band : bands) taken += band->height;
    layout.rows.height = std::max(0, size.height - taken);
    int top = 0;
    for (auto* band : bands) band->top = std::exchange(top, top + band->height);
    return layout;
}

}  // namespace ranktop::tui
