#include <algorithm>

#include <fmt/core.h>

#include "analysis/hang/source_text.hpp"
#include "analysis/rules/rules.hpp"

namespace ranktop::hang {
namespace {

constexpr int max_hops = 3;
constexpr const char* show_threads = "'ranktop once --threads --native' shows all its threads";

using Names = std::vector<std::string>;

/// `guard` for `with self.guard:` and `guard.acquire()`.
Names locks_taken_by(const std::string& line) {
    const auto code = bare_code(line);
    for (const auto& call : calls_in(code)) {
        if (call.name == "acquire") return {std::string(call.receiver)};
    }
    const auto names = with_in(code).names;
    return {names.begin(), names.end()};
}

bool waits_for_lock(const ThreadTrack& thread) {
    return thread.usual_wait() != nullptr && thread.usual_wait()->kind == Wait::Kind::lock;
}

bool is_inside_with(const ThreadTrack& thread, const Names& locks, const Sites& sites) {
    const auto takes_one = [&](const std::string& line) {
        const auto taken = locks_taken_by(line);
        return std::ranges::find_first_of(taken, locks) != taken.end();
    };
    return std::ranges::any_of(thread.thread().stack.frames(), [&](const FrameRef& frame) {
        const auto* source = sites.source_of(*frame);
        if (source == nullptr) return false;
        // At `with lock: work()` a thread has the lock, unless that is the very line on which it waits.
        const bool may_be_entering = &*frame == thread.site().frame && waits_for_lock(thread);
        return std::ranges::any_of(source->blocks, takes_one) ||
               (!may_be_entering && with_in(bare_code(source->text)).has_body && takes_one(source->text));
    });
}

/// The C library knows who holds a mutex. For a lock of Python's, it is whoever is inside its `with`.
const ThreadTrack* holder_for(const ThreadTrack& waiter, const Subject& subject) {
    if (!waits_for_lock(waiter)) return nullptr;
    const auto owner = waiter.usual_wait()->pid;
    const auto locks = waiter.site().source == nullptr ? Names{} : locks_taken_by(waiter.site().source->text);
    const auto holder = std::ranges::find_if(subject.process.threads, [&](const ThreadTrack& other) {
        if (owner) return other.thread().tid == owner;
        return !locks.empty() && is_inside_with(other, locks, subject.sites);
    });
    return holder == subject.process.threads.end() ? nullptr : &*holder;
}

std::optional<Cause> by_holder(const Subject& subject) {
    const auto* holder = holder_for(subject.thread, subject);
    if (holder == nullptr) return std::nullopt;
    if (holder == &subject.thread)
        return Cause{"thread_deadlock", Grip::fixed, "waits for a lock that it holds itself",
                     "take the lock only once"};
    const auto* next = holder;
    for (auto hops = subject.process.threads.size(); hops > 0 && next != nullptr && next != &subject.thread;
         --hops)
        next = holder_for(*next, subject);
    const auto name = thread_name(holder->thread());
    if (next == &subject.thread) {
        return Cause{
            .name = "thread_deadlock",
            .grip = Grip::fixed,
            .text = fmt::format("is deadlocked with {}: each holds a lock that the other needs", name),
            .next = "take the locks in one order",
            .proven = subject.wait->pid.has_value()};
    }
    auto cause = explain(subject.process, *holder, subject.sites, subject.hops + 1);
    cause.text = fmt::format("waits for a lock held by {}, which {}", name, cause.text);
    if (cause.grip != Grip::passing && cause.name != "thread_deadlock") cause.name = "lock";
    return cause;
}

/// For a join, a queue or a condition: the thread that is most firmly stuck in the user's code.
std::optional<Cause> by_other_thread(const Subject& subject) {
    std::optional<Cause> best;
    for (const auto& other : subject.process.threads) {
        if (&other == &subject.thread || other.thread().main || !other.site().in_users_file) continue;
        auto cause = explain(subject.process, other, subject.sites, max_hops);
        // A heartbeat always sleeps or polls.
        if (cause.name == "polling" ||
            (cause.name == "sleep" && other.site().loop && !other.site().loop->counted))
            continue;
        if (best && cause.grip <= best->grip) continue;
        cause.text = fmt::format("waits, probably for {}, which {}", thread_name(other.thread()), cause.text);
        cause.proven = false;
        best = std::move(cause);
    }
    return best;
}

}  // namespace

std::optional<Cause> lock_rule(const Subject& subject) {
    if (!subject.waits(Wait::Kind::lock)) return std::nullopt;
    if (subject.hops < max_hops) {
        if (auto cause = by_holder(subject)) return cause;
        if (auto cause = by_other_thread(subject)) return cause;
    }
    const auto& stack = subject.thread.thread().stack;
    if (runs(stack, "/queue.py") || runs(stack, "/queues.py"))
        return Cause{"queue", Grip::idle, "waits on a queue", show_threads};
    const bool is_alone = subject.process.threads.size() == 1;
    if (is_alone && subject.hops > 0 && !runs(stack, "/synchronize.py")) {
        return Cause{
            "lock", Grip::blocked,
            "waits for a lock that none of its threads holds: it was probably held when the process forked",
            "start children with 'spawn', or before any thread"};
    }
    return Cause{"lock", Grip::idle, "is " + describe(*subject.wait), show_threads};
}

}  // namespace ranktop::hang
