#include "view/text/group_rows.hpp"
#include "view/text/phrases.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {
namespace {

class GroupsView final : public View {
public:
    explicit GroupsView(const Scene& scene) : scene_(&scene) {}

    [[nodiscard]] std::size_t column_count() const override { return scene_->groups.size(); }

    [[nodiscard]] Column column(std::size_t index, const RowOptions& options) const override {
        const auto& group = scene_->groups[index];
        const Line count(amount(group.members.size(), "rank"));
        Column column{.title = group_title(group, options.width - count.width() - 5, *options.glyphs),
                      .badge = count,
                      .subtitle = group_facts(group, *options.glyphs),
                      .ink = ink_of(group)};
        RowWriter writer(column.rows, *scene_->snapshot, options, rank_at(index));
        add_group_rows(writer, group, scene_->tree.partings(index, options.partings));
        return column;
    }

    [[nodiscard]] Line tag(std::size_t index, const Glyphs& glyphs) const override {
        return group_title(scene_->groups[index], 16, glyphs);
    }

    [[nodiscard]] int rank_at(std::size_t index) const override {
        return scene_->groups[index].ranks.first();
    }

    [[nodiscard]] Place place_of(int rank) const override {
        const auto index = scene_->group_of(rank).value_or(0);
        return {index, rank_at(index)};
    }

private:
    const Scene* scene_;
};

}  // namespace

std::unique_ptr<View> make_groups_view(const Scene& scene, const RankSet& /*chosen*/) {
    return std::make_unique<GroupsView>(scene);
}

}  // namespace ranktop::tui
