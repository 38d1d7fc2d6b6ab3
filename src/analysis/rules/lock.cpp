#include <algorithm>

#include <fmt/core.h>

#include "analysis/hang/source_text.hpp"
#include "analysis/rules/rules.hpp"

namespace ranktop::hang {
namespace {

constexpr int max_hops = 3;
constexpr const char* show_threads = "'ranktop once --threads --native' shows all its threads";

/// `guard` for `with self.guard:` and `guard.acquire()`.
std::string lock_taken_by(const std::string& line) {
    const auto code = bare_code(line);
    for (const auto& call : calls_in(code)) {
        if (call.name == "acquire") return std::string(call.receiver);
    }
    const auto names = names_in(code);
    return code.starts_with("with ") && calls_in(code).empty() ? std::string(names.back()) : "";
}

/// The C library knows who holds a mutex. For a lock of Python's, it is whoever is inside its `with`.
const ThreadTrack* holder_for(const ThreadTrack& waiter, const Subject& subject) {
    const auto* wait = waiter.usual_wait();
    if (wait == nullptr || wait->kind != Wait::Kind::lock) return nullptr;
    const auto lock = waiter.site().source == nullptr ? "" : lock_taken_by(waiter.site().source->text);
    const auto holds_it = [&](const FrameRef& frame) {
        const auto* source = subject.sites.source_of(*frame);
        return source != nullptr && std::ranges::any_of(source->blocks, [&](const auto& block) {
                   return lock_taken_by(block) == lock;
               });
    };
    const auto holder = std::ranges::find_if(subject.process.threads, [&](const ThreadTrack& other) {
        if (wait->pid) return other.thread().tid == wait->pid;
        return !lock.empty() && std::ranges::any_of(other.thread().stack.frames(), holds_it);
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
