#include "view/text/stacks/group_rows.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/breath.hpp"
#include "base/text.hpp"
#include "view/text/phrases.hpp"
#include "view/text/stacks/detail_rows.hpp"
#include "view/text/stacks/stack_rows.hpp"

namespace ranktop {
namespace {

enum Section : std::size_t { reason = 1, leading_name, details, thread, child, heading, task, stack };

constexpr Style muted{Ink::muted};
constexpr int brief_label_width = 24;
constexpr int parting_rule_width = 6;

/// ` on 3,5`, or nothing if `ranks` are all of `whole`.
std::string on_ranks(const RankSet& ranks, const RankSet& whole, const RowOptions& options) {
    if (ranks == whole) return {};
    return " on " + rank_label(ranks, options.label_width(), *options.glyphs);
}

void add_reason(RowWriter& writer, const Error& reason, Ink ink) {
    writer.add_prose(Line(reason.cause, {ink}));
    if (reason.remedy.empty()) return;
    writer.add_prose(Line(writer.glyphs().right, {Ink::good, true}).add(" ").add(reason.remedy), 2);
}

std::vector<std::string> distinct_names(const auto& items, const auto& name_of) {
    std::vector<std::string> names;
    std::set<std::string_view> seen;
    for (const auto& item : items) {
        breathe();
        const std::string_view name = name_of(item);
        if (seen.insert(name).second) names.emplace_back(name.empty() ? "unnamed" : name);
    }
    return names;
}

/// The first few. Those of threads and tasks are often numbered, and can be thousands.
Line name_list(const std::vector<std::string>& names, const RowOptions& options) {
    return Line(list_text(names, 2, options), {Ink::accent, true});
}

Line thread_heading(const ThreadGroup& threads, const RankSet& whole, const RowOptions& options) {
    const auto& names = threads.memo.of([&] {
        return distinct_names(threads.threads, [](const RankThread& one) { return one.thread->name.view(); });
    });
    const auto count = threads.threads.size();
    Line heading(count > threads.ranks.size() ? amount(count, "thread") + " " : "thread ", muted);
    heading.add(name_list(names, options)).add(on_ranks(threads.ranks, whole, options), muted);
    if (threads.ranks_with_gil.empty()) return heading;
    heading.add(options.glyphs->separator, muted).add("GIL", {Ink::good, true});
    return heading.add(on_ranks(threads.ranks_with_gil, threads.ranks, options), {Ink::good});
}

Line child_heading(const ChildGroup& children, const Group& group, const RowOptions& options) {
    const auto& [pids, states] = children.memo.of([&] {
        std::vector<std::string> numbers;
        std::vector<State> all;
        for (const auto& [rank, process] : children.processes) {
            breathe();
            if (process->pid) numbers.push_back(std::to_string(*process->pid));
            all.push_back(process->state);
        }
        return std::pair(std::move(numbers), states_line(all));
    });
    const auto size = children.processes.size();
    Line count(size == 1 ? "child" : std::to_string(size) + " children", {Ink::accent, true});
    count.add(on_ranks(children.ranks, group.ranks, options), muted);
    const bool list_pids =
        !pids.empty() && pids.size() <= (options.exhaustive && options.details ? pids.size() : 2);
    const Line pid_list(list_pids ? "pid " + join(pids, ", ") : "", muted);
    return join_lines(std::array{count, states, pid_list}, *options.glyphs);
}

/// Writes a heading, and gives the writer for what stands under it.
RowWriter open_section(const RowWriter& parent, std::size_t section, const Line& title) {
    auto writer = parent.nested(section).nested(Section::heading);
    writer.add_gap();
    writer.add_prose(title, 2);
    return parent.nested(section, "  ");
}

std::span<const RankProcess> processes_of(const ChildGroup& children) {
    return children.processes;
}

/// For a `Group` or a `ChildGroup`.
void add_other_threads(const RowWriter& parent, const auto& group) {
    std::size_t section = 0;
    for (const auto& threads : group.memo.of([&] { return other_threads(processes_of(group)); })) {
        auto writer = open_section(parent, section++, thread_heading(threads, group.ranks, parent.options()));
        add_stack(writer, threads);
    }
}

/// Likewise. Says whether there were any.
bool add_tasks(const RowWriter& parent, const auto& group) {
    std::size_t section = 0;
    for (const auto& alike : group.memo.of([&] { return task_groups(processes_of(group)); })) {
        const auto names =
            distinct_names(alike.tasks, [](const AsyncTask* task) { return std::string_view(task->name); });
        std::set<std::string_view> gaps;
        for (const auto* task : alike.tasks) {
            if (!task->gap.empty()) gaps.insert(task->gap);
        }
        Line heading(amount(alike.tasks.size(), "task"), {Ink::accent, true});
        heading.add(on_ranks(alike.ranks, group.ranks, parent.options()), muted)
            .add(parent.glyphs().separator, muted);
        heading.add(name_list(names, {.glyphs = &parent.glyphs()}).text(), muted);
        auto writer = open_section(parent, section++, heading);
        writer.add_frames(alike.stack, 0, alike.stack.frames().size());
        for (const auto gap : gaps)
            writer.add_prose(
                Line(alike.stack.empty() ? "no stack: " : "partial stack: ", {Ink::odd}).add(gap), 2);
    }
    return section > 0;
}

void add_children(const RowWriter& parent, const Group& group) {
    const auto& options = parent.options();
    std::size_t section = 0;
    for (const auto& children : group.memo.of([&] { return child_groups(group); })) {
        auto writer = open_section(parent, section++, child_heading(children, group, options));
        const auto& leading =
            children.memo.of([&] { return leading_threads(children.processes, children.stack); });
        // A forked worker has its rank's command.
        const auto& command = children.processes.front().process->command;
        if (!command.empty() && (children.hole || command != group.members.front()->process->command)) {
            const int room = options.width - Line(writer.guide()).width();
            writer.add_line(Line(command_label(command, room)));
        }
        if (children.hole) {
            add_reason(writer, children.hole->reason, Ink::muted);
            add_waits(writer, leading);
        } else {
            auto frames = writer.nested(Section::stack);
            add_stack(frames, leading);
        }
        if (options.threads) add_other_threads(writer.nested(Section::thread), children);
        if (options.tasks) add_tasks(writer.nested(Section::task), children);
    }
}

}  // namespace

void add_leading_thread(RowWriter& writer, const ThreadGroup& leading) {
    const bool all_main = leading.memo.of([&] {
        return std::ranges::all_of(leading.threads, [](const RankThread& one) { return one.thread->main; });
    });
    if (leading.stack.empty() || (all_main && !writer.options().threads)) return;
    writer.nested(Section::leading_name).add_line(thread_heading(leading, leading.ranks, writer.options()));
}

void add_group_notes(RowWriter& writer, const Group& group, const ThreadGroup& leading) {
    const auto& options = writer.options();
    if (group.hole) {
        auto reasons = writer.nested(Section::reason);
        add_reason(reasons, group.hole->reason, Ink::plain);
        add_waits(reasons, leading);
    } else {
        add_stack_end(writer, leading);
    }
    if (options.details) {
        auto details = writer.nested(Section::details);
        add_detail_rows(details, group);
    }
    if (options.threads) add_other_threads(writer.nested(Section::thread), group);
    if (options.tasks && !group.hole) {
        auto tasks = writer.nested(Section::task);
        if (!add_tasks(tasks, group)) tasks.add_line(Line("no suspended tasks", muted), RowKind::remark);
    }
    if (options.children) add_children(writer.nested(Section::child), group);
}

void add_group_rows(RowWriter& writer, const Group& group, std::span<const Parting> partings) {
    const auto& leading = leading_threads(group);
    const auto& stack = leading.shown_stack();
    const auto variables = variables_to_show(leading, writer.options());
    add_leading_thread(writer, leading);
    std::size_t depth = 0;
    for (const auto& parting : partings) {
        writer.add_frames(stack, depth, parting.depth, variables);
        depth = parting.depth;
        std::string words = depth == stack.frames().size() ? "ends here, unlike " : "parts from ";
        const int room = writer.options().width - static_cast<int>(words.size()) - parting_rule_width;
        words += rank_label(parting.others, std::min(room, brief_label_width), writer.glyphs());
        writer.add_line(Line(words, {Ink::odd}), RowKind::parting);
    }
    writer.add_frames(stack, depth, stack.frames().size(), variables);
    add_group_notes(writer, group, leading);
}

}  // namespace ranktop
