#include "node/target/hold.hpp"

#include <elf.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <thread>

#include "node/target/thread.hpp"

namespace ranktop::target {
namespace {

using namespace std::chrono_literals;

/// Confines the calling thread to one CPU for a while.
class CpuVisit {
public:
    explicit CpuVisit(int cpu) {
        CpuSet only{};
        CPU_SET_S(cpu, sizeof only, only.data());
        arrived_ = ::sched_getaffinity(0, sizeof home_, home_.data()) == 0 &&
                   ::sched_setaffinity(0, sizeof only, only.data()) == 0;
    }
    ~CpuVisit() {
        if (arrived_) ::sched_setaffinity(0, sizeof home_, home_.data());
    }
    CpuVisit(const CpuVisit&) = delete;
    CpuVisit& operator=(const CpuVisit&) = delete;

    [[nodiscard]] bool arrived() const { return arrived_; }

private:
    using CpuSet = std::array<cpu_set_t, 8>;  // The kernel's limit of 8,192 CPUs.
    CpuSet home_{};
    bool arrived_ = false;
};

/// Returns the signal that the stop intercepted, or 0 if it is only ours.
Result<int> await_stop(int tid, Deadline deadline) {
    const auto start = Clock::now();
    while (true) {
        // WNOWAIT leaves an intercepted signal with the kernel, which delivers it even if we are killed.
        siginfo_t event{};
        if (::waitid(P_PID, tid, &event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
            return fail_errno("waiting for it to stop");
        if (event.si_pid != 0) {
            if (event.si_code != CLD_TRAPPED) return fail("it has ended");
            return event.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : event.si_status;
        }
        // A thread that is on a CPU stops within microseconds. One that waits for a CPU may need ours.
        const auto now = Clock::now();
        if (now >= deadline) return fail("it did not stop in time");
        if (now - start > 50us) std::this_thread::sleep_for(std::min<Duration>((now - start) / 4, 1ms));
    }
}

Result<> trace(const procfs::Task& task, Deadline deadline,
               const std::function<void(const user_regs_struct&)>& copy) {
    const int tid = task.tid();
    if (!task.is_runnable()) return fail("it keeps waking and sleeping");
    if (::ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) != 0)
        return fail(errno == ESRCH ? "it has ended" : "another tool traces it, or ptrace is forbidden");
    if (!task.is_runnable()) return fail("it keeps waking and sleeping");
    if (::ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) != 0) return fail("it has ended");
    RANKTOP_LET(signal, await_stop(tid, deadline));

    user_regs_struct registers{};
    iovec destination{&registers, sizeof registers};
    const bool stopped = ::ptrace(PTRACE_GETREGSET, tid, long{NT_PRSTATUS}, &destination) == 0;
    if (stopped) copy(registers);
    if (::ptrace(PTRACE_DETACH, tid, nullptr, long{signal}) != 0 || !stopped) return fail("it has ended");
    return {};
}

}  // namespace

std::optional<procfs::RunMark> while_blocked(const procfs::Task& task, const std::function<void()>& copy) {
    const auto mark = task.run_mark();
    if (!mark || !task.is_blocked()) return std::nullopt;
    copy();
    // Had it run since the mark, it would either be running now or have left its CPU, changing the mark.
    if (!task.is_blocked() || task.run_mark() != mark) return std::nullopt;
    return mark;
}

bool while_preempted(const procfs::Task& task, const std::function<void()>& copy) {
    const auto cpu = task.shared_cpu();
    if (!cpu) return false;
    const CpuVisit visit(*cpu);
    if (!visit.arrived()) return false;
    const auto mark = task.run_mark();
    if (!mark || task.shared_cpu() != cpu) return false;
    copy();
    return task.shared_cpu() == cpu && ::sched_getcpu() == cpu && task.run_mark() == mark;
}

Result<> while_stopped(const procfs::Task& task, Deadline deadline,
                       const std::function<void(const user_regs_struct&)>& copy) {
    // PTRACE_DETACH needs a stopped thread. The only way to let go of any other is for its tracer to end.
    Result<> outcome;
    RANKTOP_LET(tracer, start_thread([&] { outcome = trace(task, deadline, copy); }));
    tracer.join();
    return outcome;
}

}  // namespace ranktop::target
