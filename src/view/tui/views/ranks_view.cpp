#include <algorithm>

#include "analysis/timeline/places.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/group_rows.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {
namespace {

std::size_t likeness_of(const Process& process, const RowOptions& options) {
    const std::hash<std::string_view> hash_text;
    std::size_t hash = process.error ? hash_text(process.error->cause) : 0;
    const auto add = [&](std::size_t part) { hash = extend_hash(hash, part); };
    add(static_cast<std::size_t>(process.state));
    for (const auto& thread : process.threads) {
        add(thread.stack.hash() + hash_text(thread.name) + hash_text(thread.gap) +
            (thread.gil == true ? 1 : 0));
        add(std::hash<const void*>()(thread.wait.identity()));
        if (!options.threads && !thread.stack.empty()) break;
    }
    for (const auto& child : process.children) add(likeness_of(child, options) + child.pid.value_or(0));
    return hash;
}

class RanksView final : public View {
public:
    RanksView(const Scene& scene, const RankSet& chosen) : scene_(&scene) {
        const auto& all = scene.snapshot->ranks;
        const auto is_chosen = [&](const Rank& rank) { return chosen.contains(rank.number); };
        const bool take_all = std::ranges::none_of(all, is_chosen);
        for (const auto& rank : all) {
            if (take_all || is_chosen(rank)) ranks_.push_back(&rank);
        }
    }

    [[nodiscard]] std::size_t column_count() const override { return ranks_.size(); }

    [[nodiscard]] Column column(std::size_t index, const RowOptions& options) const override {
        const auto& rank = *ranks_[index];
        const auto& process = *rank.process;
        const auto& glyphs = *options.glyphs;
        const auto group = *scene_->group_of(rank.number);
        auto mark = scene_->mark_of_rank(rank.number, glyphs);
        const auto ink = mark.spans().front().style.ink;
        const auto alone = group_of_one(rank);
        const auto name = mark.add(" rank " + std::to_string(rank.number), {ink, true});
        const Line pid(process.pid ? "pid " + std::to_string(*process.pid) : "", {Ink::muted});
        Column column{.title = join_lines(std::array{name, Line(rank.host)}, glyphs),
                      .badge = Line(process.rss_bytes ? bytes_text(*process.rss_bytes) : ""),
                      .subtitle = join_lines(std::array{scene_->blame.note(alone, glyphs), still_line(alone),
                                                        states_line({&process.state, 1}), pid},
                                             glyphs),
                      .ink = ink};
        RowWriter writer(column.rows, *scene_->snapshot, options, rank.number);
        add_group_rows(writer, alone, scene_->partings(group, options));
        return column;
    }

    [[nodiscard]] Line tag(std::size_t index, const Glyphs& glyphs) const override {
        auto mark = scene_->mark_of_rank(rank_at(index), glyphs);
        return mark.add(" " + std::to_string(rank_at(index)), mark.spans().front().style);
    }

    [[nodiscard]] std::optional<std::size_t> likeness(std::size_t index,
                                                      const RowOptions& options) const override {
        if (options.details || options.tasks || options.variables != Variables::none) return std::nullopt;
        return likeness_of(*ranks_[index]->process, options);
    }

    [[nodiscard]] int rank_at(std::size_t index) const override { return ranks_[index]->number; }

    [[nodiscard]] Place place_of(int rank) const override {
        const auto found = std::ranges::lower_bound(ranks_, rank, {}, &Rank::number);
        const auto index = std::min(static_cast<std::size_t>(found - ranks_.begin()), ranks_.size() - 1);
        return {index, rank_at(index)};
    }

private:
    const Scene* scene_;
    std::vector<const Rank*> ranks_;
};

}  // namespace

std::unique_ptr<View> make_ranks_view(const Scene& scene, const RankSet& chosen) {
    return std::make_unique<RanksView>(scene, chosen);
}

}  // namespace ranktop::tui
