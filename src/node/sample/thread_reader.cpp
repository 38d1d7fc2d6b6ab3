#include "node/sample/thread_reader.hpp"

#include <algorithm>
#include <thread>

#include "node/target/hold.hpp"

namespace ranktop::sample {
namespace {

using namespace std::chrono_literals;

constexpr int steady_rounds = 8;
constexpr int gentle_attempts = 4;
constexpr int stop_attempts = 3;
constexpr auto stop_patience = 300ms;
constexpr auto watch_time = 5ms;
constexpr auto watch_interval = 200us;
constexpr std::size_t max_known_codes = 1024;

}  // namespace

bool ThreadReader::begin(std::vector<python::ThreadState> states) {
    if (resting_mark_ && states == states_ && task_->run_mark() == resting_mark_) return true;
    states_ = std::move(states);
    resting_mark_.reset();
    is_read_ = false;
    gap_ = "no stack: the thread was running, and time ran out";
    return false;
}

bool ThreadReader::read_blocked() {
    if (!task_) return false;
    python::Trace trace;
    const auto mark = target::while_blocked(*task_, [&] { trace = copy(); });
    if (!mark) return false;
    accept(trace);
    if (is_whole()) resting_mark_ = mark;
    return true;
}

bool ThreadReader::read_steady() {
    auto trace = copy();
    if (trace.in_python || !trace.gap.empty() ||
        !target::hold_steady(process_->memory, std::move(trace.witnesses), steady_rounds))
        return false;
    accept(trace);
    return true;
}

bool ThreadReader::read_preempted() {
    python::Trace trace;
    if (!task_ || !target::while_preempted(*task_, [&] { trace = copy(); })) return false;
    accept(trace);
    return true;
}

bool ThreadReader::read_stopped(Deadline deadline) {
    if (!task_) return false;
    python::Trace trace;
    const auto stopped = target::while_stopped(*task_, deadline, [&](const auto&) { trace = copy(); });
    if (stopped)
        accept(trace);
    else if (!is_read_)
        gap_ = "no stack: the thread was running, and " + stopped.error().cause;
    return stopped.has_value();
}

void ThreadReader::read_running(bool may_stop, Deadline deadline) {
    // A thread caught halfway through a call gives a partial stack, so that is worth another attempt too.
    const auto should_try = [&] { return !is_whole() && Clock::now() < deadline; };
    for (int attempt = 0; attempt < gentle_attempts && should_try(); ++attempt) {
        if (read_preempted()) continue;
        if (read_blocked() || read_steady()) return;
    }
    // A thread that sleeps now and then is the one that a stop could hand an EINTR, so wait for it to sleep.

    for (const auto end = Clock::now() + watch_time; should_try() && Clock::now() < end;) {
        std::this_thread::sleep_for(watch_interval);
        if (read_blocked() || read_steady()) return;
    }
    if (!may_stop && !is_read_) gap_ = "no stack: the thread was running, and stopping it is not allowed";
    if (!task_) gap_ = "no stack: the thread was running, and its id is unknown";

    for (int attempt = 0; may_stop && attempt < stop_attempts && should_try(); ++attempt) {
        if (read_blocked()) return;
        read_stopped(std::min(deadline, Clock::now() + stop_patience));
    }
}

python::Trace ThreadReader::copy() {
    target::PageCache memory(process_->memory);
    memory.prefetch(pages_);
    auto trace = python::trace_thread(memory, process_->runtime, states_, process_->known_codes);
    pages_ = memory.used_pages();
    return trace;
}

void ThreadReader::accept(python::Trace& trace) {
    process_->paths.resolve(process_->directory, trace.codes);
    if (auto stack = process_->frames.stack_of(trace); stack != stack_) stack_ = std::move(stack);
    gap_ = std::move(trace.gap);
    is_read_ = true;

    auto& known = process_->known_codes;
    if (known.size() > max_known_codes) known.clear();
    for (auto& [address, object] : trace.codes) {
        if (object.identity.version != 0) known.insert_or_assign(address, std::move(object));
    }
}

}  // namespace ranktop::sample
