#include "node/sample/thread_reader.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "node/native/digest.hpp"
#include "node/python/variables.hpp"
#include "node/sample/interleave.hpp"

namespace ranktop::sample {
namespace {

using namespace std::chrono_literals;

constexpr int steady_rounds = 8;
constexpr int gentle_attempts = 4;
constexpr int stop_attempts = 3;
constexpr int copy_attempts = 34;  // Each huge frame can take one.
constexpr auto stop_patience = 1s;
constexpr auto calm_patience = 1500ms;  // On a full host a thread gets little of a CPU.
constexpr auto brief_calm_patience = 80ms;
constexpr auto restless_patience = 60ms;
constexpr auto watch_time = 5ms;
constexpr auto watch_interval = 200us;
constexpr std::size_t max_known_codes = 1024;

}  // namespace

Stack SampledProcess::stack_of(python::Trace& trace) {
    if (files == Files::read) paths.resolve(directory, trace.codes);
    auto stack = frames.stack_of(trace);
    if (known_codes.size() > max_known_codes) known_codes.clear();
    for (auto& [address, object] : trace.codes) known_codes.insert_or_assign(address, std::move(object));
    return stack;
}

bool ThreadReader::begin(std::vector<python::ThreadState> states, const Extras& extras) {
    // Other threads can change the variables of one that rests. A verdict asks only whether a queue drains.
    const auto is_in_queue = [](const FrameRef& frame) { return frame->file.ends_with("/queue.py"); };
    const bool wants_fresh_variables =
        extras.locals || (extras.evidence && std::ranges::any_of(stack_.frames(), is_in_queue));
    if (resting_mark_ && extras == extras_ && !wants_fresh_variables && states == states_ &&
        task_->run_mark() == resting_mark_)
        return true;
    states_ = std::move(states);
    extras_ = extras;
    forget_reading();
    obstacle_ = "time ran out";
    describe_obstacle();
    return false;
}

void ThreadReader::forget_reading() {
    wants_native_ =
        ((extras_.native || extras_.evidence) && process_->files == Files::read) || states_.empty();
    resting_mark_.reset();
    variables_.clear();
    is_read_ = false;
    is_torn_ = false;
    awaits_cpu_ = false;
    has_native_ = false;
}

void ThreadReader::read_quietly() {
    // Where native frames are wanted, the Python ones stand until those are had.
    if (!read_blocked() && !states_.empty()) read_steady();
}

void ThreadReader::read_running(bool may_stop, Deadline deadline) {
    if (!may_stop) obstacle_ = "stopping it is not allowed";
    if (!task_) obstacle_ = "its id is unknown";
    if (!wants_native_) read_python_frames(may_stop, deadline);
    if (wants_native_) read_with_native_frames(may_stop, deadline);
    describe_obstacle();
}

bool ThreadReader::read_blocked() {
    for (int attempt = 0; task_ && attempt < copy_attempts; ++attempt) {
        if (wants_native_) process_->space.load();
        Copy made;
        const auto mark = target::while_blocked(*task_, [&](const procfs::BlockedCall& call) {
            made = copy(wants_native_ ? std::optional(target::registers_of(call)) : std::nullopt);
        });
        if (!mark) break;
        if (!accept(made)) continue;
        if (is_whole()) resting_mark_ = mark;
        return true;
    }
    return false;
}

bool ThreadReader::read_steady() {
    auto made = copy();
    return !made.trace.in_python && made.trace.gap.empty() &&
           target::hold_steady(process_->memory, std::move(made.trace.witnesses), steady_rounds) &&
           accept(made);
}

bool ThreadReader::read_preempted() {
    Copy made;
    return task_ && target::while_preempted(*task_, [&] { made = copy(); }) && accept(made);
}

bool ThreadReader::read_stopped(Deadline deadline, target::WhenRunning running, CalmAfter calm) {
    for (int attempt = 0; task_ && attempt < copy_attempts; ++attempt) {
        Copy made;
        const auto take = [&](const target::Registers& registers) {
            made = copy(wants_native_ ? std::optional(registers) : std::nullopt);
        };
        const auto stopped = target::while_stopped(
            *task_, deadline, take,
            [&] {
                if (wants_native_) native_stack_.prepare();
                copy();
            },
            running);
        if (stopped && calm == CalmAfter::lasts)
            calm_.allow_for_stop();
        else
            calm_.restart(*task_);
        if (!stopped) {
            obstacle_ = stopped.error().cause;
            break;
        }
        if (accept(made)) return true;
    }
    return false;
}

void ThreadReader::read_python_frames(bool may_stop, Deadline deadline) {
    const auto should_try = [&] { return (!is_read_ || is_torn_) && Clock::now() < deadline; };
    for (int attempt = 0; attempt < gentle_attempts && should_try(); ++attempt) {
        if (read_preempted()) continue;
        if (read_blocked() || read_steady()) return;
    }
    // A thread that sleeps now and then needs no stop.
    for (const auto end = Clock::now() + watch_time; should_try() && Clock::now() < end;) {
        std::this_thread::sleep_for(watch_interval);
        if (read_blocked() || read_steady()) return;
    }
    for (int attempt = 0; may_stop && attempt < stop_attempts && should_try(); ++attempt) {
        if (!read_blocked_or_calm(deadline)) return;
    }
}

void ThreadReader::read_with_native_frames(bool may_stop, Deadline deadline) {
    const auto should_try = [&] { return task_ && !is_whole() && Clock::now() < deadline; };
    for (int attempt = 0; may_stop && attempt < stop_attempts && should_try(); ++attempt) {
        if (!read_blocked_or_calm(deadline)) break;
        // It sleeps in a function that cannot be unwound without its registers.
        if (has_native_ && needs_registers_)
            read_stopped(std::min(deadline, Clock::now() + stop_patience), target::WhenRunning::leave);
    }
    for (const auto end = Clock::now() + watch_time; !has_native_ && should_try() && Clock::now() < end;) {
        if (!read_blocked()) std::this_thread::sleep_for(watch_interval);
    }
    if (!is_read_ && !states_.empty()) read_python_frames(false, deadline);
}

bool ThreadReader::read_blocked_or_calm(Deadline deadline) {
    using Verdict = target::CalmWatch::Verdict;
    const auto start = Clock::now();
    // A verdict needs many looks more than it needs this one, and the wait for calm goes on into the next.
    const bool looks_often =
        extras_.evidence && start - std::exchange(last_calm_watch_, start) < calm_patience + 1s;
    auto end = std::min(deadline, start + (looks_often ? brief_calm_patience : calm_patience));
    for (bool first = true; task_; first = false) {
        if (read_blocked()) return true;
        const auto verdict = calm_.look(*task_);
        if (verdict == Verdict::calm) return read_stopped(std::min(deadline, Clock::now() + stop_patience));
        const auto now = Clock::now();
        // The first look compares with the last sample, and so says little of now.
        const bool restless = verdict == Verdict::restless && !first;
        if (restless) end = std::min(end, now + restless_patience);
        if (now >= end || task_->has_ended()) break;
        std::this_thread::sleep_for(restless ? watch_interval
                                             : std::clamp<Duration>((now - start) / 2, 1ms, 20ms));
    }
    if (task_) obstacle_ = "a stop could have cut short one of its reads or writes";
    return false;
}

void ThreadReader::describe_obstacle() {
    if (!is_read_)
        gap_ = "the thread was running, and " + obstacle_;
    else if (wants_native_ && !has_native_ && !is_torn_)
        gap_ = "no native frames: the thread was running, and " + obstacle_;
}

ThreadReader::Copy ThreadReader::copy(std::optional<target::Registers> registers) {
    Copy made{.registers = registers};
    if (const auto top = registers ? registers->get(target::Registers::stack_pointer) : std::nullopt)
        native_stack_.take(process_->memory, process_->space, *top);
    if (states_.empty()) return made;
    target::PageCache memory(process_->memory);
    memory.prefetch(pages_);
    made.trace = python::trace_thread(memory, *process_->runtime, states_, process_->known_codes,
                                      registers ? python::Anchoring::on : python::Anchoring::off);
    if (extras_.locals || extras_.evidence)
        made.variables = python::read_variables(memory, *process_->runtime, made.trace, extras_);
    pages_ = memory.used_pages();
    return made;
}

bool ThreadReader::accept(Copy& copy) {
    if (!copy.registers && is_main_ && copy.trace.calls.empty() && copy.trace.gap.empty()) {
        wants_native_ = true;
        return false;
    }
    native::Backtrace backtrace;
    digest_.reset();
    if (copy.registers) {
        backtrace = native::unwind(*copy.registers, native_stack_, process_->space);
        if (extras_.evidence)
            digest_ = native::digest_of(backtrace, native_stack_,
                                        states_.empty() ? native::Driver::native : native::Driver::python);
        if (native_stack_.finish(!backtrace.gap.empty())) {
            // The stack's mapping may be newer than what is known of it.
            process_->space.update_ends();
            return false;
        }
    }
    auto python = process_->stack_of(copy.trace);
    auto read =
        copy.registers ? interleave(backtrace, python, copy.trace.runs) : Interleaved{.stack = python};
    fits_ = read.fits;
    python_stack_ = fits_ ? Stack{} : std::move(python);
    in_python_ = copy.trace.in_python;

    if (read.stack != stack_) stack_ = std::move(read.stack);
    is_torn_ = !copy.trace.gap.empty();
    gap_ = std::move(is_torn_ ? copy.trace.gap : read.gap);
    variables_ = std::move(copy.variables);
    has_native_ = copy.registers.has_value();
    needs_registers_ = backtrace.needs_registers || (wants_native_ && !has_native_);
    is_read_ = true;
    describe_obstacle();
    return true;
}

}  // namespace ranktop::sample
