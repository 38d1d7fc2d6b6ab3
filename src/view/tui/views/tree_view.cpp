#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "view/text/phrases.hpp"
#include "view/text/stacks/group_rows.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {
namespace {

constexpr int indent_per_level = 3;

/// Groups on a page. The rows of thousands would take tens of megabytes, and be made anew at each refresh.
constexpr std::size_t page_size = 256;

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

Line group_heading(const Group& group, const Blame& blame, const RowOptions& options) {
    const auto& glyphs = *options.glyphs;
    return heading(blame.title(group, options.width / 3, glyphs), group.members.size(),
                   join_lines(std::array{blame.note(group, glyphs), group_facts(group, glyphs)}, glyphs),
                   glyphs);
}

class TreeView final : public View {
public:
    explicit TreeView(const Scene& scene)
        : scene_(&scene), leaves_(scene.tree.branches().size()), place_of_group_(scene.groups.size()) {
        const auto branches = scene.tree.branches();
        for (auto index = branches.size(); index-- > 0;) {
            if (branches[index].children.empty()) leaves_[index].count = 1;
            if (index > 0) leaves_[branches[index].parent].count += leaves_[index].count;
        }
        std::iota(place_of_group_.begin(), place_of_group_.end(), 0);
        order_ = place_of_group_;
        for (std::size_t index = 0; index < branches.size(); ++index) {
            auto next = leaves_[index].first;
            for (const auto child : branches[index].children)
                leaves_[child].first = std::exchange(next, next + leaves_[child].count);
            if (!branches[index].children.empty()) continue;
            order_[next] = branches[index].group;
            place_of_group_[branches[index].group] = next;
        }
    }

    [[nodiscard]] std::size_t column_count() const override {
        return (order_.size() + page_size - 1) / page_size;
    }

    [[nodiscard]] Column column(std::size_t page, const RowOptions& options) const override {
        Column column{.title = Line("merged stacks", {Ink::accent, true}),
                      .badge = Line(amount(scene_->snapshot->ranks.size(), "rank"))};
        if (column_count() > 1) column.title.add(fmt::format(", page {} of {}", page + 1, column_count()));
        const RowWriter writer(column.rows, *scene_->snapshot, options);
        std::vector<Visit> to_visit(scene_->tree.branches().empty() ? 0 : 1);
        while (!to_visit.empty()) {
            const auto visit = std::move(to_visit.back());
            to_visit.pop_back();
            const auto [first, count] = leaves_[visit.branch];
            if (first / page_size <= page && page <= (first + count - 1) / page_size)
                add_branch(writer, visit, page, to_visit);
        }
        for (const auto index : order_ | std::views::drop(page * page_size) | std::views::take(page_size)) {
            if (scene_->groups[index].hole) add_hole(writer, scene_->groups[index]);
        }
        return column;
    }

    [[nodiscard]] Line tag(std::size_t page, const Glyphs& /*glyphs*/) const override {
        return Line(fmt::format("page {}", page + 1), {Ink::accent, true});
    }

    [[nodiscard]] int rank_at(std::size_t page) const override {
        return scene_->groups[order_[page * page_size]].ranks.first();
    }

    [[nodiscard]] Place place_of(int rank) const override {
        const auto group = scene_->group_of(rank).value_or(0);
        return {place_of_group_[group] / page_size, scene_->groups[group].ranks.first()};
    }

private:
    /// Those under a branch, as places in `order_`.
    struct Leaves {
        std::size_t first = 0;
        std::size_t count = 0;
    };

    [[nodiscard]] std::span<const Spread> variables_of(const StackTree::Branch& branch, Leaves leaves,
                                                       const RowOptions& options) const {
        if (options.variables == Variables::none || branch.begin == branch.end) return {};
        return branch.memo.of([&] {
            std::vector<RankThread> threads;
            for (const auto index : std::span(order_).subspan(leaves.first, leaves.count)) {
                for (const auto* rank : scene_->groups[index].members)
                    threads.push_back({rank->number, rank->process->leading_thread()});
            }
            std::ranges::sort(threads, {}, &RankThread::rank);
            return spread_variables(scene_->groups[branch.group].stack, threads);
        });
    }

    [[nodiscard]] Line branch_heading(const StackTree::Branch& branch, const RowOptions& options) const {
        if (branch.children.empty())
            return group_heading(scene_->groups[branch.group], scene_->blame, options);
        const Line label(rank_label(branch.ranks, options.width / 3, *options.glyphs), {.bold = true});
        return heading(label, branch.ranks.size(), {}, *options.glyphs);
    }

    void add_branch(const RowWriter& parent, const Visit& visit, std::size_t page,
                    std::vector<Visit>& to_visit) const {
        const auto& glyphs = parent.glyphs();
        const auto& branch = scene_->tree.branches()[visit.branch];
        const auto& group = scene_->groups[branch.group];
        const bool is_root = visit.level == 0;
        const bool is_leaf = branch.children.empty();
        // Selecting a row must not lead to another page.
        const int rank = place_of(branch.ranks.first()).column == page
                             ? branch.ranks.first()
                             : scene_->groups[order_[std::max(leaves_[visit.branch].first, page * page_size)]]
                                   .ranks.first();

        auto guide = visit.guide;
        if (!is_root || is_leaf) {
            const auto fork =
                fmt::format("{}{} ", visit.last ? glyphs.bottom_left : glyphs.branch, glyphs.horizontal);
            parent.for_branch(rank, is_root ? "" : guide + fork)
                .nested(branch.begin)
                .add_line(branch_heading(branch, parent.options()));
        }
        // Past a third of the width, deeper levels are told apart by their labels alone.
        if (!is_root && visit.level * indent_per_level <= parent.options().width / 3) {
            guide.append(visit.last ? " " : glyphs.vertical).append("  ");
        }

        auto writer = parent.for_branch(rank, is_leaf ? guide + "  " : guide);
        const auto variables = variables_of(branch, leaves_[visit.branch], parent.options());
        if (is_leaf) {
            add_leaf(writer, group, branch.begin, variables);
        } else {
            writer.add_frames(group.stack, branch.begin, branch.end, variables);
        }
        for (const auto child : branch.children | std::views::reverse) {
            to_visit.push_back({child, guide, visit.level + 1, child == branch.children.back()});
        }
    }

    static void add_leaf(RowWriter& writer, const Group& group, std::size_t begin,
                         std::span<const Spread> variables) {
        const auto& leading = leading_threads(group);
        const auto end = leading.shown_stack().frames().size();
        add_leading_thread(writer, leading);
        writer.add_frames(leading.shown_stack(), begin, end, variables);
        if (begin == end) writer.add_line(Line("ends here", {Ink::muted}), RowKind::remark);
        add_group_notes(writer, group, leading);
    }

    void add_hole(const RowWriter& parent, const Group& group) const {
        auto title = parent.for_branch(group.ranks.first(), "");
        title.add_gap();
        title.add_line(group_heading(group, scene_->blame, parent.options()));
        auto notes = parent.for_branch(group.ranks.first(), "  ");
        add_group_notes(notes, group, leading_threads(group));
    }

    const Scene* scene_;
    std::vector<Leaves> leaves_;      ///< For each branch.
    std::vector<std::size_t> order_;  ///< The groups from top to bottom, holes last.
    std::vector<std::size_t> place_of_group_;
};

}  // namespace

std::unique_ptr<View> make_tree_view(const Scene& scene, const RankSet& /*chosen*/) {
    return std::make_unique<TreeView>(scene);
}

}  // namespace ranktop::tui
