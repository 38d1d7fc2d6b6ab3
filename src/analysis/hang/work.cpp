#include "analysis/hang/work.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/hang/wording.hpp"

namespace ranktop::hang {
namespace {

using Kind = Wait::Kind;

// Logs and heartbeats stay below these.
constexpr double bytes_per_second_of_work = 32 << 10;
constexpr double cpu_share_of_work = 0.1;

/// How readily motion counts as work: a thread that nobody is known to wait for may be a mere heartbeat.
enum class Proof { slight, strong };

bool holds(const std::vector<std::string>& names, std::string_view variable) {
    return std::ranges::count(names, variable.substr(variable.rfind('.') + 1)) != 0;
}

bool is_asleep(const Motion& motion) {
    return motion.running_share <= 0.5;
}

std::optional<IdleLoop> idle_by_source(const Loop& loop, const Motion& motion) {
    bool counts = false;
    for (const auto& change : motion.changes) {
        if (change.is_waiting) continue;
        if (names_work(change.name) || !holds(loop.counters, change.name) || holds(loop.tested, change.name))
            return std::nullopt;
        counts = true;
    }
    const bool dozes = loop.sleeps && is_asleep(motion);
    const auto polling_if = [&](bool it_is) {
        return it_is ? std::optional(IdleLoop{IdleLoop::Kind::polling, counts}) : std::nullopt;
    };
    if (loop.counted)
        return polling_if(dozes && loop.has_exit && (!loop.works || (!counts && !motion.changes.empty())));
    if (loop.timed && !loop.has_exit) return std::nullopt;
    if (loop.unconditional && !loop.has_exit) {
        if (loop.works || loop.condition_works) return std::nullopt;
        return IdleLoop{IdleLoop::Kind::endless, counts};
    }
    if (loop.works)
        return polling_if(dozes && !counts && !motion.digest_moved && (loop.has_exit || loop.negated));
    return polling_if(dozes || (!loop.condition_works && !counts && !motion.digest_moved));
}

/// It runs the user's own code all the time, and no variable or register of that changes.
bool spins(const ThreadTrack& thread, const Motion& motion) {
    if (is_asleep(motion) || motion.progress() != nullptr || motion.digest_moved || thread.looks.size() < 4)
        return false;
    const auto* function = thread.site().frame;
    const auto was_read_whole = [](const ThreadLook& look) {
        return look.usage != nullptr && look.thread->gap.empty();
    };
    const auto stays = [&](const ThreadLook& look) {
        const Stack& stack = look.thread->stack;
        return was_read_whole(look) && look.site->frame->function == function->function &&
               (look.site->in_own_code || runs(stack, "", "sched_yield") || runs(stack, "", "spin_lock"));
    };
    // Plain arithmetic can call nothing, whatever the interpreter's frames below it are named.
    const bool is_arithmetic = motion.loop != nullptr && motion.loop->is_arithmetic && function != nullptr &&
                               function->kind == FrameKind::python;
    if (function == nullptr ||
        (!is_arithmetic && thread.share(stays) < std::max(0.85 * thread.share(was_read_whole), 0.4)))
        return false;
    if (function->kind == FrameKind::native) return motion.has_digest;
    if (motion.loop == nullptr) return motion.places <= 2 && thread.site().source == nullptr;
    const auto is_seen_whole = [&](const Variable& variable) {
        return !holds(motion.loop->names, variable.name) || variable.number || variable.type == "bool";
    };
    return motion.loop->is_arithmetic && !motion.loop->counted &&
           std::ranges::all_of(thread.thread().variables, is_seen_whole);
}

std::optional<Work> transfer_of(const ProcessTrack& process, const ThreadTrack& thread, double least_bytes) {
    const std::tuple<std::uint64_t, const char*, const char*> flows[] = {
        {process.rise(&ProcessUsage::socket_bytes), "transfer", "is moving data over the network"},
        {process.rise(&ProcessUsage::written_bytes), "write", "is writing"},
        {process.rise(&ProcessUsage::read_bytes), "read", "is reading"},
    };
    const auto& [bytes, cause, text] =
        *std::ranges::max_element(flows, {}, [](const auto& flow) { return std::get<0>(flow); });
    if (static_cast<double>(bytes) < std::max(least_bytes, 1.0)) return std::nullopt;
    return Work{cause, fmt::format("{}, {} in {}", text, size_text(bytes), seconds_text(process.seconds())),
                &thread};
}

bool is_in_transfer(const Wait* wait) {
    constexpr Kind kinds[] = {Kind::disk,      Kind::pipe_read,  Kind::pipe_write,  Kind::stdin_read,
                              Kind::file_read, Kind::file_write, Kind::socket_read, Kind::socket_write};
    return wait != nullptr && std::ranges::count(kinds, wait->kind) != 0;
}

/// Bytes are counted for a process, so few of them are this thread's only if it is the one to move them.
bool owns_few_bytes(const ProcessTrack& process, const ThreadTrack& thread, const Motion& motion) {
    const auto* wait = thread.usual_wait();
    if (is_in_transfer(wait) || (motion.loop != nullptr && motion.loop->writes)) return true;
    if (wait != nullptr && wait->kind != Kind::sleep) return false;
    return std::ranges::none_of(process.threads, [&](const ThreadTrack& other) {
        return &other != &thread && motion_of(other, process).wakings > 0;
    });
}

std::optional<Work> slight_work(const ProcessTrack& process, const ThreadTrack& thread,
                                const Motion& motion) {
    const auto working = [&](std::string text) { return Work{"work", std::move(text), &thread}; };
    const auto* wait = thread.usual_wait();
    const bool has_counted = motion.loop != nullptr && motion.loop->counted && !motion.changes.empty();
    if (motion.progress() != nullptr || has_counted)
        return working("is working: " + motion.changes.front().text());
    if (motion.loop != nullptr && motion.loop->timed) return working("is in a loop that ends by the clock");
    if (wait != nullptr && wait->kind == Kind::disk && motion.wakings > 2)
        return Work{"disk", "is " + describe(*wait) + ", and the disk keeps answering", &thread};
    if (motion.digest_moved) return working("is working: the variables of its compiled code keep changing");
    if (motion.places > 1)
        return working(fmt::format("is moving through its program, seen in {} places", motion.places));
    // What it changes may lie too deep to be seen, but a loop that only waited would do its own sleeping.
    if (motion.loop != nullptr && motion.loop->works && !motion.loop->sleeps && motion.wakings > 1 &&
        wait != nullptr && wait->kind == Kind::sleep)
        return working("keeps going round its loop");
    if (process.rise(&ProcessUsage::reaped_cpu_ms) > 0 && may_await_helper(thread, motion))
        return Work{"child", "is running one child process after another", &thread};
    return std::nullopt;
}

/// It sleeps in a loop whose end does not depend on what it counts.
bool is_heartbeat(const Motion& motion, const Change& change) {
    const auto* loop = motion.loop;
    if (loop == nullptr) return !names_work(change.name);
    return !loop->counted && loop->sleeps && !holds(loop->tested, change.name);
}

std::optional<Work> work_of_thread(const ProcessTrack& process, const ThreadTrack& thread,
                                   const Motion& motion, Proof proof) {
    if (!motion.ran || thread.share([](const ThreadLook& look) {
            return look.wait != nullptr || look.site->awaits_gil;
        }) == 1)
        return std::nullopt;
    const bool writes = motion.loop != nullptr && motion.loop->writes && proof == Proof::slight;
    if (idle_loop_of(thread, motion))
        return writes && process.rise(&ProcessUsage::written_bytes) > 0 ? transfer_of(process, thread, 1)
                                                                        : std::nullopt;

    const bool few_will_do = proof == Proof::slight && owns_few_bytes(process, thread, motion);
    if (auto work =
            transfer_of(process, thread, few_will_do ? 1 : bytes_per_second_of_work * process.seconds()))
        return work;
    const bool computes = motion.cpu_share >= cpu_share_of_work || (!is_asleep(motion) && motion.wakings > 0);
    if (computes) {
        const auto* change = motion.progress();
        return Work{"compute",
                    change != nullptr
                        ? "is computing: " + change->text()
                        : fmt::format("is computing, on {:.0f}% of a core", motion.cpu_share * 100),
                    &thread};
    }
    const auto* change = motion.progress();
    if (proof == Proof::strong && (change == nullptr || is_heartbeat(motion, *change))) return std::nullopt;
    return slight_work(process, thread, motion);
}

/// `queue.join()` shows the tasks that are left, whoever does them.
std::optional<Work> draining_queue(const ThreadTrack& thread) {
    const auto before = number_named(thread.looks.front().thread->variables, "self.unfinished_tasks");
    const auto now = number_named(thread.thread().variables, "self.unfinished_tasks");
    if (!before || !now || *now >= *before) return std::nullopt;
    return Work{"thread", fmt::format("waits for a queue that went from {} tasks to {}", *before, *now),
                &thread};
}

std::optional<Work> work_of_other_threads(const ProcessTrack& process) {
    const ThreadTrack& leading = process.threads.front();
    double listed_cpu_share = 0;
    for (const auto& thread : process.threads) {
        const auto motion = motion_of(thread, process);
        listed_cpu_share += motion.cpu_share;
        auto work =
            &thread == &leading ? std::nullopt : work_of_thread(process, thread, motion, Proof::strong);
        if (work)
            return Work{"thread",
                        fmt::format("waits for {}, which {}", thread_name(thread.thread()), work->text),
                        &thread};
    }
    const double cpu_share =
        static_cast<double>(process.rise(&ProcessUsage::cpu_ms)) / 1000 / process.seconds();
    const auto* wait = leading.usual_wait();
    if (wait != nullptr && wait->kind == Kind::lock && cpu_share - listed_cpu_share >= 2 * cpu_share_of_work)
        return Work{
            "compute",
            fmt::format("waits for a library's threads, which compute on {:.0f}% of a core", cpu_share * 100),
            &leading};
    return draining_queue(leading);
}

std::optional<Work> work_of_process(const ProcessTrack& process, const Motion& leading, Proof proof) {
    const ThreadTrack& thread = process.threads.front();
    if (auto work = work_of_thread(process, thread, leading, proof)) return work;
    if (process.seconds() <= 0 || !may_await_helper(thread, leading)) return std::nullopt;
    if (auto work = work_of_other_threads(process)) return work;

    const auto* wait = thread.usual_wait();
    const bool awaits_child =
        (wait != nullptr && wait->kind == Kind::child) || runs(thread.thread().stack, "/subprocess.py");
    const bool uses_workers = runs_workers(thread.thread().stack);
    const bool is_idle = idle_loop_of(thread, leading).has_value();
    const auto* only = sole_awaited_child(process, wait);
    for (const auto& child : process.children) {
        if (only != nullptr && only != &child) continue;
        if (child.is_new && awaits_child && !is_idle)
            return Work{"child",
                        fmt::format("waits for {}, which has just started", child_name(child.process())),
                        &thread};
        if (child.threads.empty() || child.is_new) continue;
        const bool is_likely_awaited =
            awaits_child || (wait != nullptr && wait->kind == Kind::pipe_read) ||
            (uses_workers && runs(child.threads.front().thread().stack, "/multiprocessing/"));
        const auto motion = motion_of(child.threads.front(), child);
        if (auto work = work_of_process(child, motion, is_likely_awaited ? Proof::slight : Proof::strong))
            return Work{"child",
                        fmt::format("waits for {}, which {}", child_name(child.process()), work->text),
                        work->thread};
    }
    return std::nullopt;
}

}  // namespace

std::optional<IdleLoop> idle_loop_of(const ThreadTrack& thread, const Motion& motion) {
    if (motion.loop != nullptr) {
        if (const auto idle = idle_by_source(*motion.loop, motion)) return idle;
    }
    if (motion.ran && spins(thread, motion)) return IdleLoop{IdleLoop::Kind::spinning};
    return std::nullopt;
}

const ProcessTrack* sole_awaited_child(const ProcessTrack& process, const Wait* wait) {
    for (auto hops = process.children.size();
         hops > 0 && wait != nullptr && wait->kind == Kind::child && wait->pid; --hops) {
        const auto child = std::ranges::find(process.children, wait->pid,
                                             [](const ProcessTrack& track) { return track.process().pid; });
        if (child == process.children.end() || child->threads.empty() || child->is_new) break;
        wait = child->threads.front().usual_wait();
        const bool delegates = wait != nullptr && (wait->kind == Kind::child || wait->kind == Kind::poll ||
                                                   wait->kind == Kind::pipe_read || wait->kind == Kind::lock);
        if (!delegates) return &*child;
    }
    return nullptr;
}

bool runs_workers(const Stack& stack) {
    return runs(stack, "/multiprocessing/") || runs(stack, "/subprocess.py") ||
           runs(stack, "/dataloader.py") || runs(stack, "/concurrent/futures/") || runs(stack, "/joblib/");
}

bool may_await_helper(const ThreadTrack& thread, const Motion& motion) {
    constexpr Kind kinds[] = {Kind::lock,         Kind::poll,       Kind::child,
                              Kind::pipe_read,    Kind::pipe_write, Kind::socket_read,
                              Kind::socket_write, Kind::file_lock,  Kind::accept};
    const auto* wait = thread.usual_wait();
    if (wait != nullptr && std::ranges::count(kinds, wait->kind) != 0) return true;
    if (const auto idle = idle_loop_of(thread, motion)) return idle->kind != IdleLoop::Kind::endless;
    return wait != nullptr && wait->kind == Kind::sleep && motion.wakings > 1;
}

std::optional<Work> work_beside(const ProcessTrack& process, const ThreadTrack& waiter) {
    for (const auto& thread : process.threads) {
        if (&thread == &waiter || !thread.site().in_users_file || !has_run(thread)) continue;
        if (auto work = work_of_thread(process, thread, motion_of(thread, process), Proof::strong)) {
            work->text = fmt::format("waits, but {} {}", thread_name(thread.thread()), work->text);
            return work;
        }
    }
    return std::nullopt;
}

std::optional<Work> work_of(const ProcessTrack& process, const Motion& leading) {
    return work_of_process(process, leading, Proof::slight);
}

}  // namespace ranktop::hang
