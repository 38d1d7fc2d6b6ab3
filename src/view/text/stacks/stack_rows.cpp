#include "view/text/stacks/stack_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "analysis/library_frames.hpp"
#include "analysis/waits.hpp"
#include "base/breath.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

/// Coarse enough that the countdown of a long sleep seldom changes the screen.
std::string time_text(double seconds) {
    constexpr double minute = 60;
    constexpr double hour = 60 * minute;
    if (seconds < 2 * minute) return fmt::format("{:.3g} s", seconds);
    if (seconds < 2 * hour) return fmt::format("{:.0f} min", std::round(seconds / minute));
    return fmt::format("{:.0f} h", std::round(seconds / hour));
}

std::string wait_text(const WaitGroup& group) {
    const auto& wait = group.wait;
    auto text = describe({.kind = wait.kind, .subject = wait.subject, .pid = wait.pid});
    if (!group.example.empty()) text += ", such as " + group.example;
    if (wait.seconds) return text + (group.times_differ ? " for up to " : " for ") + time_text(*wait.seconds);
    if (!wait.seconds_left) return text;
    return text + (group.ranks.size() > 1 ? " for up to another " : " for another ") +
           time_text(*wait.seconds_left);
}

/// Waits that are part of a healthy job's day do not stand out.
Ink ink_of(Wait::Kind kind) {
    using enum Wait::Kind;
    const bool usual = kind == sleep || kind == child || kind == socket_read || kind == accept ||
                       kind == pipe_read || kind == signal || kind == call;
    return usual ? Ink::plain : Ink::odd;
}

void add_gaps(RowWriter& writer, const ThreadGroup& threads) {
    const auto& gaps = threads.memo.of([&] {
        std::map<std::string_view, std::size_t> counts;
        for (const auto& [rank, thread] : threads.threads) {
            breathe();
            if (!thread->gap.empty()) ++counts[thread->gap];
        }
        return counts;
    });
    for (const auto& [gap, count] : gaps) {
        Line line(threads.stack.empty() ? "no stack" : "partial stack", {Ink::odd});
        if (count < threads.threads.size()) line.add(" in " + amount(count, "thread"), {Ink::odd});
        writer.add_prose(line.add(": ", {Ink::odd}).add(gap), 2);
    }
}

}  // namespace

std::span<const Spread> variables_to_show(const ThreadGroup& threads, const RowOptions& options) {
    if (options.variables == Variables::none) return {};
    return threads.memo.of([&] { return spread_variables(threads.shown_stack(), threads.threads); });
}

void add_waits(RowWriter& writer, const ThreadGroup& threads) {
    for (const auto& group : threads.memo.of([&] { return group_waits(threads.threads); })) {
        const auto ink = ink_of(group.wait.kind);
        auto line = Line(writer.glyphs().wait, {Ink::accent, true}).add(" ");
        if (group.ranks != threads.ranks) {
            const auto label = rank_label(group.ranks, writer.options().label_width(), writer.glyphs());
            line.add((group.ranks.size() > 1 ? "ranks " : "rank ") + label + ": ", {ink, true});
        }
        writer.add_prose(line.add(wait_text(group), {ink}), 2);
    }
}

void add_stack_end(RowWriter& writer, const ThreadGroup& threads) {
    const auto shown = threads.shown_stack().frames().size();
    const auto& longer = threads.memo.of([&] {
        const auto found = std::ranges::find_if(threads.threads, [&](const RankThread& one) {
            return one.thread->stack.frames().size() > shown;
        });
        return found == threads.threads.end() ? std::nullopt : std::optional(*found);
    });
    if (longer) writer.add_left_out(longer->thread->stack, shown, longer->rank);
    auto notes = writer.nested(0);
    add_waits(notes, threads);
    add_gaps(notes, threads);
}

void add_stack(RowWriter& writer, const ThreadGroup& threads) {
    const auto& stack = threads.shown_stack();
    const auto inherited = inherited_frames(stack);
    writer.add_inherited(stack, inherited);
    writer.add_frames(stack, inherited, stack.frames().size(), variables_to_show(threads, writer.options()));
    add_stack_end(writer, threads);
}

}  // namespace ranktop
