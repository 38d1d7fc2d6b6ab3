#include "view/cluster/node_pane.hpp"

#include <utility>

#include "view/cluster/summary.hpp"
#include "view/cluster/words.hpp"

namespace ranktop::cluster {

void NodePane::show(const Scene& scene) {
    scene_ = &scene;
    sought_ = nullptr;
    lines_.clear();
}

void NodePane::set_mode(Mode mode) {
    mode_ = mode;
    lines_.clear();
}

void NodePane::toggle_density() {
    sought_ = selected();
    dense_ = !dense_;
    density_ = dense_ ? Density::dense : Density::rows;
    lines_.clear();
}

void NodePane::add(std::span<const Line> lines, int width) {
    for (const auto& line : lines) {
        if (line.empty()) continue;
        for (auto& part : line.wrap(width, 2)) lines_.push_back({std::move(part)});
    }
}

int NodePane::prepare(tui::Size size, std::span<const Job* const> selected, Time now) {
    constexpr std::size_t most_users = 8;
    constexpr std::size_t most_reasons = 12;
    if (!lines_.empty() && size == size_ && std::ranges::equal(selected, selected_jobs_))
        return static_cast<int>(lines_.size());
    size_ = size;
    selected_jobs_.assign(selected.begin(), selected.end());
    dense_ = density_ == Density::dense ||
             (density_ != Density::rows && std::ssize(scene_->nodes) > 2L * size.height);

    lines_.clear();
    for (auto& line : type_table(*scene_)) lines_.push_back({std::move(line)});
    add(std::vector{users_line(*scene_, most_users)}, size.width);
    add(limit_lines(*scene_, *marks_.glyphs), size.width);
    if (scene_->nodes.empty()) lines_.push_back({Line("no nodes are known", muted)});
    std::ranges::move(node_map(*scene_, {mode_, dense_, size.width, now, selected}, marks_),
                      std::back_inserter(lines_));
    if (dense_) add(closed_lines(*scene_, most_reasons), size.width);
    add(reservation_lines(*scene_, now), size.width);

    if (const auto* node = std::exchange(sought_, nullptr)) {
        const auto has_node = [&](const MapLine& line) {
            return std::ranges::count(line.targets, node, &MapLine::Target::node) > 0;
        };
        cursor_.at = cursor_.top = static_cast<int>(std::ranges::find_if(lines_, has_node) - lines_.begin());
    }
    return static_cast<int>(lines_.size());
}

void NodePane::move(int distance) {
    // The lines may not be laid out yet. The next draw brings the cursor back among them.
    constexpr int beyond_all_lines = 1 << 29;
    cursor_.at = std::clamp(cursor_.at + distance, 0, beyond_all_lines);
}

void NodePane::scroll(int distance) {
    cursor_.top =
        std::clamp(cursor_.top + distance, 0, std::max(static_cast<int>(lines_.size()) - height_, 0));
    cursor_.at = std::clamp(cursor_.at, cursor_.top, cursor_.top + std::max(height_ - 1, 0));
}

const NodeUse* NodePane::selected() const {
    if (cursor_.at < 0 || cursor_.at >= std::ssize(lines_) || lines_[cursor_.at].targets.empty())
        return nullptr;
    return lines_[cursor_.at].targets.front().node;
}

std::optional<MapLine::Target> NodePane::click(int x, int y) {
    if (cursor_.top + y >= std::ssize(lines_)) return std::nullopt;
    cursor_.at = cursor_.top + y;
    for (const auto& target : lines_[cursor_.at].targets) {
        if (x >= target.start && x < target.end) return target;
    }
    return std::nullopt;
}

tui::Grid NodePane::draw(tui::Size size, bool focused) {
    height_ = size.height;
    cursor_.confine(static_cast<int>(lines_.size()), size.height);
    tui::Grid grid;
    for (int index = cursor_.top; index < std::ssize(lines_) && std::ssize(grid) < size.height; ++index) {
        const auto& line = lines_[index].line;
        // Only the first word is marked, since the colours of the rest have a meaning.
        const auto label = static_cast<int>(std::min<std::size_t>(line.text().find(' ', 1), line.width()));
        grid.push_back(
            focused && index == cursor_.at
                ? tui::inked(line.slice(0, label), Ink::selected).add(line.slice(label, line.width()))
                : line);
    }
    grid.resize(size.height);
    return grid;
}

}  // namespace ranktop::cluster
