#include "node/target/hold.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <thread>

#include "node/target/thread.hpp"

namespace ranktop::target {
namespace {

using namespace std::chrono_literals;

// Ends a tracer's wait. It is ignored by default, so handling it changes nothing else.
constexpr int wake_signal = SIGURG;

void make_waits_interruptible() {
    struct sigaction action{};
    action.sa_handler = [](int) {};
    static const int installed = ::sigaction(wake_signal, &action, nullptr);
    std::ignore = installed;
    sigset_t signals;
    ::sigemptyset(&signals);
    ::sigaddset(&signals, wake_signal);
    ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

/// Returns the signal that the stop intercepted, or 0 if it is only ours.
Result<int> await_stop(int tid, Deadline deadline) {
    // A thread that is on a CPU stops within microseconds, sooner than we would wake. One that waits for a
    // CPU may need ours, and the stop then wakes us.
    const auto spin_end = Clock::now() + 60us;
    for (auto now = Clock::now();; now = Clock::now()) {
        // WNOWAIT leaves an intercepted signal with the kernel, which delivers it even if we are killed.
        const int options =
            WSTOPPED | WEXITED | WNOWAIT | __WALL | (now < spin_end || now >= deadline ? WNOHANG : 0);
        siginfo_t event{};
        if (::waitid(P_PID, tid, &event, options) != 0 && errno != EINTR)
            return fail_errno("waiting for it to stop");
        if (event.si_pid != 0) {
            if (event.si_code != CLD_TRAPPED) return fail("it has ended");
            return event.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : event.si_status;
        }
        if (now >= deadline) return fail("it did not stop in time");
    }
}

bool may_be_stopped(const procfs::Task& task, char state, WhenRunning running) {
    if (state == 'T') return true;  // It stays stopped when we let go.
    if (state == 'S') {
        if (const auto call = task.blocked_call()) return resumes_after_stop(call->number);
        state = task.state_letter();
    }
    return state == 'R' && running == WhenRunning::stop;
}

Result<> trace(const procfs::Task& task, Deadline deadline, const std::function<void(const Registers&)>& copy,
               WhenRunning running) {
    const int tid = task.tid();
    make_waits_interruptible();
    const char state = task.state_letter();
    if (!may_be_stopped(task, state, running)) return fail("it keeps waking and sleeping");
    if (::ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) != 0)
        return fail(errno == ESRCH ? "it has ended" : "another tool traces it, or ptrace is forbidden");
    if (::ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) != 0) return fail("it has ended");
    RANKTOP_LET(signal, await_stop(tid, deadline));

    user_regs_struct registers{};
    iovec destination{&registers, sizeof registers};
    const bool stopped = ::ptrace(PTRACE_GETREGSET, tid, long{NT_PRSTATUS}, &destination) == 0;
    // A 32-bit process has fewer, in another order.
    if (destination.iov_len != sizeof registers) registers = {};
    if (stopped) {
        if (state != 'T') restart_interrupted_call(tid, registers);
        copy(registers_of(registers));
    }
    if (::ptrace(PTRACE_DETACH, tid, nullptr, long{signal}) != 0 || !stopped) return fail("it has ended");
    return {};
}

}  // namespace

std::optional<procfs::RunMark> while_blocked(const procfs::Task& task,
                                             const std::function<void(const procfs::BlockedCall&)>& copy) {
    const auto mark = task.run_mark();
    const auto call = mark ? task.blocked_call() : std::nullopt;
    // A thread that has ended is off its CPU too, but has no stack.
    if (!call || call->stack_pointer == 0) return std::nullopt;
    copy(*call);
    // Had it run since the mark, it would either be running now or have left its CPU, changing the mark.
    if (!task.blocked_call() || task.run_mark() != mark) return std::nullopt;
    return mark;
}

bool while_preempted(const procfs::Task& task, const std::function<void()>& copy) {
    const auto cpu = task.placement().cpu;
    Seat seat;
    const auto mark = cpu && seat.take(*cpu) ? task.run_mark() : std::nullopt;
    return mark && while_seated(task, seat, *mark, copy);
}

std::optional<procfs::Placement> while_seated(const procfs::Task& task, const Seat& seat,
                                              const procfs::RunMark& mark,
                                              const std::function<void()>& copy) {
    copy();
    // It belongs to the CPU that we are on, so it is not running. Had it run since the mark, it would have
    // left a CPU since, changing the mark.
    const auto place = task.placement();
    if (!place.cpu || place.cpu != seat.cpu() || place.has_ended() || task.run_mark() != mark)
        return std::nullopt;
    return place;
}

Result<> while_stopped(const procfs::Task& task, Deadline deadline,
                       const std::function<void(const Registers&)>& copy,
                       const std::function<void()>& rehearse, WhenRunning running) {
    // PTRACE_DETACH needs a stopped thread. The only way to let go of any other is for its tracer to end.
    std::promise<Result<>> promise;
    auto outcome = promise.get_future();
    RANKTOP_LET(tracer, start_thread([&] {
                    if (rehearse) rehearse();
                    promise.set_value(trace(task, deadline, copy, running));
                }));
    for (auto until = deadline; outcome.wait_until(until) == std::future_status::timeout;
         until = Clock::now() + 10ms)
        ::pthread_kill(tracer.native_handle(), wake_signal);
    tracer.join();
    return outcome.get();
}

}  // namespace ranktop::target
