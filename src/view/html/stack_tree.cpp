#include "analysis/stack_tree.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/library_frames.hpp"
#include "base/text.hpp"
#include "model/brief_lists.hpp"
#include "view/html/elements.hpp"
#include "view/html/sections.hpp"
#include "view/text/markup.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/native_names.hpp"
#include "view/text/stacks/stack_rows.hpp"

namespace ranktop::html {
namespace {

constexpr std::size_t most_groups_of_a_kind = 60;
constexpr std::size_t most_open_children = 6;
constexpr std::size_t most_companions = 8;
constexpr std::size_t most_frames_in_a_row = 200;
constexpr int label_width = 60;

class TreeWriter {
public:
    TreeWriter(const Snapshot& snapshot, const RankSet& culprits)
        : snapshot_(snapshot),
          culprits_(culprits),
          groups_(group_ranks_holes_last(snapshot)),
          tree_(groups_) {
        choose_groups();
    }

    [[nodiscard]] std::string write() const {
        auto markup = tree_.branches().empty() ? "" : branch(tree_.branches().front(), true);
        RankSet left_out;
        for (const auto& group : groups_) {
            if (group.hole && is_shown(group.ranks)) markup += hole(group);
            if (group.hole && !is_shown(group.ranks)) left_out.insert(group.ranks);
        }
        return element("div", "tree", markup + rest(left_out));
    }

private:
    static bool overlap(const RankSet& ranks, const RankSet& few) {
        return std::ranges::any_of(ranks.ranges(), [&](RankSet::Range range) {
            const auto found = std::ranges::lower_bound(few.ranges(), range.first, {}, &RankSet::Range::last);
            return found != few.ranges().end() && found->first <= range.last;
        });
    }

    void choose_groups() {
        std::size_t of_culprits = 0;
        for (std::size_t index = 0; index < groups_.size(); ++index) {
            const auto& ranks = groups_[index].ranks;
            const bool at_an_end =
                index < most_groups_of_a_kind || index + most_groups_of_a_kind >= groups_.size();
            if (at_an_end || (overlap(ranks, culprits_) && of_culprits++ < most_groups_of_a_kind))
                chosen_.insert(ranks.first());
        }
    }

    [[nodiscard]] bool is_shown(const RankSet& ranks) const { return overlap(ranks, chosen_); }

    static std::string rest(const RankSet& ranks) {
        if (ranks.empty()) return {};
        return fmt::format(
            R"(<p class="rest muted" data-ranks="{}">{} in stacks for which there is no room: {}</p>)",
            ranks_for_script(ranks), amount(ranks.size(), "more rank"), ranks_text(ranks, label_width));
    }

    [[nodiscard]] std::string frame(const Frame& called) const {
        const bool native = called.kind == FrameKind::native;
        const auto name = native ? short_native_name(called.function, 80, unicode_glyphs)
                                 : (called.qualified_name.empty() ? called.function : called.qualified_name);
        const auto library = library_of(called);
        auto place = called.file.empty() ? called.library : called.file;
        if (library && !native) place = library->path;
        if (called.line) place += fmt::format(":{}", *called.line);
        auto markup = text_element("span", "name", name) + " " + text_element("span", "file", place);
        if (const auto* source = snapshot_.source_of(called)) {
            const auto warning = source->edited ? element("i", "", "  (the file has been edited since)") : "";
            markup += element("pre", "source", escape_markup(source->text) + warning);
        }
        return element("div", fmt::format("call{}{}", native ? " native" : "", library ? " library" : ""),
                       markup);
    }

    static std::string fold(std::string_view words, std::string_view inner) {
        return element("details", "fold", text_element("summary", "", words) + std::string(inner));
    }

    [[nodiscard]] std::string stretch(const Stack& stack, const Stretch& part) const {
        const auto frames = stack.frames().subspan(part.begin, part.end - part.begin);
        if (part.kind == Stretch::Kind::repeats) {
            return element("div", "muted",
                           fmt::format("↻ {} above, {}", amount(part.period, "frame"),
                                       amount(frames.size() / part.period, "more time")));
        }
        std::string markup;
        for (const auto& one : frames.first(std::min(frames.size(), most_frames_in_a_row)))
            markup += frame(*one);
        if (part.kind == Stretch::Kind::frame) return markup;
        if (frames.size() > most_frames_in_a_row) markup += element("div", "muted", "…");
        const auto library = library_of(*frames.front());
        return fold(
            fmt::format("{} in {}", amount(frames.size(), "frame"), library ? library->name : "libraries"),
            markup);
    }

    [[nodiscard]] std::string frames(const Stack& stack, std::size_t begin, std::size_t end) const {
        const auto parts = fold_frames(stack, begin, end, Folding::repeats_and_libraries);
        constexpr auto kept = most_frames_in_a_row / 2;
        std::string markup;
        for (std::size_t index = 0; index < parts.size(); ++index) {
            if (index < kept || index + kept >= parts.size()) {
                markup += stretch(stack, parts[index]);
            } else if (index == kept) {
                const auto count = parts[parts.size() - kept].begin - parts[index].begin;
                markup += element("div", "muted", "… " + amount(count, "frame"));
            }
        }
        return markup;
    }

    /// What the kernel knows, and why a stack is partial, in the words of the other views.
    [[nodiscard]] std::string remarks(const ThreadGroup& threads) const {
        std::vector<Row> rows;
        const RowOptions options{.glyphs = &unicode_glyphs};
        RowWriter writer(rows, snapshot_, options);
        add_stack_end(writer, threads);
        std::string markup;
        for (const auto& row : rows) {
            if (row.id.kind == RowKind::text) markup += text_element("div", "remark", row.text.text());
        }
        return markup;
    }

    [[nodiscard]] std::string companion(const std::string& title, const ThreadGroup& threads) const {
        const auto& stack = threads.shown_stack();
        return fold(title + " of " + ranks_text(threads.ranks, label_width),
                    frames(stack, inherited_frames(stack), stack.frames().size()) + remarks(threads));
    }

    [[nodiscard]] std::string companions(const Group& group) const {
        std::string markup;
        const auto others = other_threads(processes_of(group));
        for (const auto& threads : std::span(others).first(std::min(others.size(), most_companions)))
            markup += companion("thread " + threads.threads.front().thread->name, threads);
        const auto children = child_groups(group);
        for (const auto& child : std::span(children).first(std::min(children.size(), most_companions))) {
            if (child.hole) continue;
            const auto count = child.processes.size();
            markup += companion(count == 1 ? "a child process" : fmt::format("{} child processes", count),
                                leading_threads(child.processes, child.stack));
        }
        return markup;
    }

    [[nodiscard]] std::string box(const RankSet& ranks, const Group* group, bool open,
                                  std::string_view inner) const {
        const bool is_culprit = group != nullptr && overlap(ranks, culprits_);
        const auto* kind =
            is_culprit ? " culprit" : (group != nullptr && (group->odd || group->hole) ? " odd" : "");
        std::vector<Line> facts{Line(ranks.size() > 1 ? amount(ranks.size(), "rank") : "")};
        if (group != nullptr)
            facts.push_back(group_facts(*group, unicode_glyphs).cut_end(120, unicode_glyphs));
        return fmt::format(
            R"(<details class="branch{}" data-ranks="{}"{}><summary><b>{}</b> {}</summary>{}</details>)",
            kind, ranks_for_script(ranks), open || overlap(ranks, culprits_) ? " open" : "",
            ranks_text(ranks, label_width),
            text_element("span", "muted", join_lines(facts, unicode_glyphs).text()), inner);
    }

    [[nodiscard]] std::string hole(const Group& group) const {
        const auto reason = text_element("div", "remark", "no stack: " + group.hole->reason.text());
        return box(group.ranks, &group, true, reason + companions(group));
    }

    [[nodiscard]] std::string branch(const StackTree::Branch& part, bool open) const {
        const auto& group = groups_[part.group];
        if (part.children.empty()) {
            const auto& threads = leading_threads(group);
            const auto& stack = threads.shown_stack();
            return box(
                part.ranks, &group, open,
                frames(stack, part.begin, stack.frames().size()) + remarks(threads) + companions(group));
        }
        auto markup = frames(group.stack, part.begin, part.end);
        RankSet left_out;
        std::size_t shown = 0;
        for (const auto index : part.children) {
            const auto& child = tree_.branches()[index];
            if (is_shown(child.ranks)) {
                markup += branch(child, shown++ < most_open_children);
            } else {
                left_out.insert(child.ranks);
            }
        }
        return box(part.ranks, nullptr, open, markup + rest(left_out));
    }

    const Snapshot& snapshot_;
    const RankSet& culprits_;
    std::vector<Group> groups_;
    StackTree tree_;
    RankSet chosen_;  ///< The first rank of each group that is shown.
};

}  // namespace

std::string stack_tree(const Snapshot& snapshot, const RankSet& culprits) {
    return snapshot.ranks.empty() ? "" : TreeWriter(snapshot, culprits).write();
}

}  // namespace ranktop::html
