#include "view/text/group_rows.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "analysis/companions.hpp"
#include "base/text.hpp"
#include "view/text/detail_rows.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

enum Section : std::size_t { reason = 1, leading_name, details, thread, child, heading };

constexpr Style muted{Ink::muted};
constexpr int brief_label_width = 24;
constexpr int parting_rule_width = 6;

/// ` on 3,5`, or nothing if `ranks` are all of `whole`.
std::string on_ranks(const RankSet& ranks, const RankSet& whole, const RowOptions& options) {
    if (ranks == whole) return {};
    return " on " + rank_label(ranks, options.exhaustive ? unlimited : brief_label_width, *options.glyphs);
}

void add_reason(RowWriter& writer, const Error& reason, Ink ink) {
    writer.add_prose(Line(reason.cause, {ink}));
    if (reason.remedy.empty()) return;
    writer.add_prose(Line(writer.glyphs().right, {Ink::good, true}).add(" ").add(reason.remedy), 2);
}

void add_gaps(RowWriter& writer, const ThreadGroup& threads) {
    std::map<std::string_view, std::size_t> gaps;
    for (const auto* thread : threads.threads) {
        if (!thread->gap.empty()) ++gaps[thread->gap];
    }
    for (const auto& [gap, count] : gaps) {
        Line line(threads.stack.empty() ? "no stack" : "partial stack", {Ink::odd});
        if (count < threads.threads.size()) line.add(" in " + amount(count, "thread"), {Ink::odd});
        writer.add_prose(line.add(": ", {Ink::odd}).add(gap), 2);
    }
}

Line thread_heading(const ThreadGroup& threads, const Group& group, const RowOptions& options) {
    std::vector<std::string> names;
    std::set<std::string_view> seen;
    for (const auto* thread : threads.threads) {
        if (seen.insert(thread->name).second)
            names.push_back(thread->name.empty() ? "unnamed" : thread->name);
    }
    const auto count = threads.threads.size();
    Line heading(count > threads.ranks.size() ? amount(count, "thread") + " " : "thread ", muted);
    heading.add(list_text(names, 2, options), {Ink::accent, true});
    heading.add(on_ranks(threads.ranks, group.ranks, options), muted);
    if (threads.ranks_with_gil.empty()) return heading;
    heading.add(options.glyphs->separator, muted).add("GIL", {Ink::good, true});
    return heading.add(on_ranks(threads.ranks_with_gil, threads.ranks, options), {Ink::good});
}

Line child_heading(const ChildGroup& children, const Group& group, const RowOptions& options) {
    std::vector<std::string> pids;
    std::vector<State> states;
    for (const auto* process : children.processes) {
        if (process->pid) pids.push_back(std::to_string(*process->pid));
        states.push_back(process->state);
    }
    Line count(states.size() == 1 ? "child" : std::to_string(states.size()) + " children",
               {Ink::accent, true});
    count.add(on_ranks(children.ranks, group.ranks, options), muted);
    const bool list_pids = !pids.empty() && (options.exhaustive || pids.size() <= 2);
    const Line pid_list(list_pids ? "pid " + join(pids, ", ") : "", muted);
    return join_lines(std::array{count, states_line(states), pid_list}, *options.glyphs);
}

/// Writes a heading, and gives the writer for what stands under it.
RowWriter open_section(const RowWriter& parent, std::size_t section, const Line& title) {
    auto writer = parent.nested(section).nested(Section::heading);
    writer.add_gap();
    writer.add_prose(title, 2);
    return parent.nested(section, "  ");
}

void add_other_threads(const RowWriter& parent, const Group& group) {
    std::size_t section = 0;
    for (const auto& threads : other_threads(group)) {
        auto writer = open_section(parent, section++, thread_heading(threads, group, parent.options()));
        writer.add_frames(threads.stack, 0, threads.stack.frames().size());
        add_gaps(writer, threads);
    }
}

void add_children(const RowWriter& parent, const Group& group) {
    std::size_t section = 0;
    for (const auto& children : child_groups(group)) {
        auto writer = open_section(parent, section++, child_heading(children, group, parent.options()));
        if (children.hole) {
            const auto& command = children.processes.front()->command;
            if (!command.empty()) writer.add_prose(Line(command), 2);
            add_reason(writer, children.hole->reason, Ink::muted);
            continue;
        }
        writer.add_frames(children.stack, 0, children.stack.frames().size());
        ThreadGroup leading{.stack = children.stack};
        for (const auto* process : children.processes) leading.threads.push_back(process->leading_thread());
        add_gaps(writer, leading);
    }
}

}  // namespace

void add_leading_thread(RowWriter& writer, const Group& group) {
    const auto leading = leading_threads(group);
    const bool all_main = std::ranges::all_of(leading.threads, &Thread::main);
    if (group.hole || (all_main && !writer.options().threads)) return;
    auto heading = thread_heading(leading, group, writer.options());
    writer.nested(Section::leading_name).add_line(std::move(heading));
}

void add_group_notes(RowWriter& writer, const Group& group) {
    auto reasons = writer.nested(Section::reason);
    if (group.hole) {
        add_reason(reasons, group.hole->reason, Ink::plain);
    } else {
        add_gaps(reasons, leading_threads(group));
    }
    if (writer.options().details) {
        auto details = writer.nested(Section::details);
        add_detail_rows(details, group);
    }
    if (writer.options().threads) {
        add_other_threads(writer.nested(Section::thread), group);
        add_children(writer.nested(Section::child), group);
    }
}

void add_group_rows(RowWriter& writer, const Group& group, std::span<const Parting> partings) {
    add_leading_thread(writer, group);
    std::size_t depth = 0;
    for (const auto& parting : partings) {
        writer.add_frames(group.stack, depth, parting.depth);
        depth = parting.depth;
        const bool ends = depth == group.stack.frames().size();
        std::string words = ends ? "ends here, unlike " : "parts from ";
        const int room = writer.options().width - static_cast<int>(words.size()) - parting_rule_width;
        words += rank_label(parting.others, std::min(room, brief_label_width), writer.glyphs());
        writer.add_line(Line(words, {Ink::odd}), RowKind::parting);
    }
    writer.add_frames(group.stack, depth, group.stack.frames().size());
    add_group_notes(writer, group);
}

}  // namespace ranktop
