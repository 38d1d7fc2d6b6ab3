#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "view/text/group_rows.hpp"
#include "view/text/phrases.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {
namespace {

constexpr int indent_per_level = 3;

/// A branch that is yet to be written.
struct Visit {
    std::size_t branch = 0;
    std::string guide;  ///< That of its parent's frames.
    int level = 0;
    bool last = true;  ///< Among its siblings.
};

Line heading(const Line& title, std::size_t rank_count, const Line& facts, const Glyphs& glyphs) {
    return Line(title).add("  ").add(join_lines(std::array{Line(amount(rank_count, "rank")), facts}, glyphs));
}

Line group_heading(const Group& group, const RowOptions& options) {
    const auto& glyphs = *options.glyphs;
    return heading(group_title(group, options.width / 3, glyphs), group.members.size(),
                   group_facts(group, glyphs), glyphs);
}

class TreeView final : public View {
public:
    explicit TreeView(const Scene& scene) : scene_(&scene) {}

    [[nodiscard]] std::size_t column_count() const override { return scene_->groups.empty() ? 0 : 1; }

    [[nodiscard]] Column column(std::size_t index, const RowOptions& options) const override {
        Column column{.title = tag(index, *options.glyphs),
                      .badge = Line(amount(scene_->snapshot->ranks.size(), "rank"))};
        const RowWriter writer(column.rows, *scene_->snapshot, options);
        std::vector<Visit> to_visit(scene_->tree.branches().empty() ? 0 : 1);
        while (!to_visit.empty()) {
            const auto visit = std::move(to_visit.back());
            to_visit.pop_back();
            add_branch(writer, visit, to_visit);
        }
        for (const auto& group : scene_->groups) {
            if (group.hole) add_hole(writer, group);
        }
        return column;
    }

    [[nodiscard]] Line tag(std::size_t /*index*/, const Glyphs& /*glyphs*/) const override {
        return Line("merged stacks", {Ink::accent, true});
    }

    [[nodiscard]] int rank_at(std::size_t /*index*/) const override {
        return scene_->snapshot->ranks.front().number;
    }

    [[nodiscard]] Place place_of(int rank) const override {
        return {0, scene_->groups[scene_->group_of(rank).value_or(0)].ranks.first()};
    }

private:
    [[nodiscard]] Line branch_heading(const StackTree::Branch& branch, const RowOptions& options) const {
        if (branch.children.empty()) return group_heading(scene_->groups[branch.group], options);
        const Line label(rank_label(branch.ranks, options.width / 3, *options.glyphs), {.bold = true});
        return heading(label, branch.ranks.size(), {}, *options.glyphs);
    }

    void add_branch(const RowWriter& parent, const Visit& visit, std::vector<Visit>& to_visit) const {
        const auto& glyphs = parent.glyphs();
        const auto& branch = scene_->tree.branches()[visit.branch];
        const auto& group = scene_->groups[branch.group];
        const bool is_root = visit.level == 0;
        const bool is_leaf = branch.children.empty();

        auto guide = visit.guide;
        if (!is_root || is_leaf) {
            const auto fork =
                fmt::format("{}{} ", visit.last ? glyphs.bottom_left : glyphs.branch, glyphs.horizontal);
            parent.for_branch(branch.ranks.first(), is_root ? "" : guide + fork)
                .nested(branch.begin)
                .add_line(branch_heading(branch, parent.options()));
        }
        // Past a third of the width, deeper levels are told apart by their labels alone.
        if (!is_root && visit.level * indent_per_level <= parent.options().width / 3) {
            guide.append(visit.last ? " " : glyphs.vertical).append("  ");
        }

        auto writer = parent.for_branch(branch.ranks.first(), is_leaf ? guide + "  " : guide);
        if (is_leaf) add_leading_thread(writer, group);
        writer.add_frames(group.stack, branch.begin, branch.end);
        if (is_leaf && branch.begin == branch.end)
            writer.add_line(Line("ends here", {Ink::muted}), RowKind::remark);
        if (is_leaf) add_group_notes(writer, group);
        for (const auto child : branch.children | std::views::reverse) {
            to_visit.push_back({child, guide, visit.level + 1, child == branch.children.back()});
        }
    }

    static void add_hole(const RowWriter& parent, const Group& group) {
        auto title = parent.for_branch(group.ranks.first(), "");
        title.add_gap();
        title.add_line(group_heading(group, parent.options()));
        auto notes = parent.for_branch(group.ranks.first(), "  ");
        add_group_notes(notes, group);
    }

    const Scene* scene_;
};

}  // namespace

std::unique_ptr<View> make_tree_view(const Scene& scene, const RankSet& /*chosen*/) {
    return std::make_unique<TreeView>(scene);
}

}  // namespace ranktop::tui
