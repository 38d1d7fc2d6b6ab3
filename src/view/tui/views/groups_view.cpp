#include <algorithm>

#include "view/text/phrases.hpp"
#include "view/text/stacks/group_rows.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {
namespace {

class GroupsView final : public View {
public:
    /// Culprits stand next to the largest group, so that both are in sight.
    explicit GroupsView(const Scene& scene) : scene_(&scene) {
        std::vector<std::size_t> rest;
        for (std::size_t group = 0; group < scene.groups.size(); ++group)
            (group == 0 || !scene.blame.among(scene.groups[group]).empty() ? order_ : rest).push_back(group);
        order_.insert(order_.end(), rest.begin(), rest.end());
    }

    [[nodiscard]] std::size_t column_count() const override { return scene_->groups.size(); }

    [[nodiscard]] Column column(std::size_t index, const RowOptions& options) const override {
        const auto& group = group_at(index);
        const auto& blame = scene_->blame;
        const auto& glyphs = *options.glyphs;
        const Line count(amount(group.members.size(), "rank"));
        Column column{
            .title = blame.title(group, options.width - count.width() - 5, glyphs),
            .badge = count,
            .subtitle = join_lines(std::array{blame.note(group, glyphs), group_facts(group, glyphs)}, glyphs),
            .ink = blame.ink(group)};
        RowWriter writer(column.rows, *scene_->snapshot, options, rank_at(index));
        add_group_rows(writer, group, scene_->partings(order_[index], options));
        return column;
    }

    [[nodiscard]] Line tag(std::size_t index, const Glyphs& glyphs) const override {
        return scene_->blame.title(group_at(index), 16, glyphs);
    }

    [[nodiscard]] int rank_at(std::size_t index) const override { return group_at(index).ranks.first(); }

    [[nodiscard]] Place place_of(int rank) const override {
        const auto found = std::ranges::find(order_, scene_->group_of(rank).value_or(0));
        const auto index = static_cast<std::size_t>(found - order_.begin());
        return {index, rank_at(index)};
    }

private:
    [[nodiscard]] const Group& group_at(std::size_t index) const { return scene_->groups[order_[index]]; }

    const Scene* scene_;
    std::vector<std::size_t> order_;  ///< The groups from left to right.
};

}  // namespace

std::unique_ptr<View> make_groups_view(const Scene& scene, const RankSet& /*chosen*/) {
    return std::make_unique<GroupsView>(scene);
}

}  // namespace ranktop::tui
