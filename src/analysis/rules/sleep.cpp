#include <algorithm>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {
namespace {

// A program that pauses for longer than this while others wait has not meant to go on.
constexpr double longest_short_sleep = 60;

std::optional<double> time_left(const Subject& subject) {
    if (subject.waits(Wait::Kind::sleep))
        return subject.wait->seconds_left ? subject.wait->seconds_left : subject.wait->seconds;
    // `Event().wait(5)` is a sleep too.
    const Thread& thread = subject.thread.thread();
    if (!subject.waits(Wait::Kind::lock) || runs(thread.stack, "/queue.py") ||
        runs(thread.stack, "/threading.py", "join") || !runs(thread.stack, "/threading.py", "wait"))
        return std::nullopt;
    std::optional<double> timeout;
    for (const auto& variable : thread.variables) {
        if (variable.name == "timeout") timeout = variable.number;
    }
    return timeout <= 0 || timeout > longest_short_sleep ? std::nullopt : timeout;
}

}  // namespace

std::optional<Cause> sleep_rule(const Subject& subject) {
    const auto& stack = subject.thread.thread().stack;
    if (runs(stack, "file_baton.py") || runs(stack, "/filelock/")) {
        return Cause{"lock_file", Grip::idle, "polls a lock file that stays in place",
                     "if no process is using it, delete it; 'ranktop once --strings' shows its path"};
    }
    if (subject.waits(Wait::Kind::signal))
        return Cause{"sleep", Grip::parked, "waits for a signal", "find why it took this path"};
    const auto left = time_left(subject);
    if (!left && !subject.waits(Wait::Kind::sleep)) return std::nullopt;
    if (left > longest_short_sleep)
        return Cause{"sleep", Grip::parked, "sleeps for " + seconds_text(*left),
                     "find why it took this path"};
    // One waking may be our own, or the end of one sleep and the start of the next.
    const bool has_slept_again = subject.motion.wakings > 1 && left.value_or(0) <= subject.process.seconds();
    if (has_slept_again || !left)
        return Cause{"polling", Grip::idle,
                     has_slept_again ? "wakes and sleeps again, and nothing changes" : "sleeps",
                     "find what it is waiting for"};
    return Cause{.name = "sleep",
                 .grip = Grip::passing,
                 .text = "is in a sleep that ends within " + seconds_text(*left),
                 .seconds_left = *left};
}

}  // namespace ranktop::hang
