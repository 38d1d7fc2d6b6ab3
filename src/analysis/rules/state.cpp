#include <algorithm>

#include <fmt/core.h>

#include "analysis/rules/rules.hpp"
#include "model/absence.hpp"

namespace ranktop::hang {

std::optional<Cause> explain_state(const ProcessTrack& process) {
    const Process& now = process.process();
    constexpr const char* see_output = "see the job's output, and the kernel's log on {host} for a kill";
    if (now.state == State::zombie || now.state == State::missing) {
        const bool has_exited =
            now.state == State::zombie || (now.error && now.error->cause == absence::exited);
        // Otherwise it may yet be on a host that we do not know of.
        const bool has_no_process = now.error && now.error->cause == absence::no_process;
        return Cause{.name = "missing",
                     .grip = Grip::parked,
                     .text = has_exited                     ? "has exited"
                             : has_no_process || !now.error ? "has not started, or has exited"
                                                            : "is missing: " + now.error->cause,
                     .next = see_output,
                     .proven = has_exited || has_no_process};
    }
    const auto is_stopped = [](const ProcessLook& look) { return look.process->state == State::stopped; };
    if (!std::ranges::all_of(process.looks, is_stopped)) return std::nullopt;
    const auto* site = process.threads.empty() ? nullptr : &process.threads.front().site();
    const auto* wait = process.threads.empty() ? nullptr : process.threads.front().usual_wait();
    if (wait != nullptr && wait->kind == Wait::Kind::debugger)
        return Cause{"debugger", Grip::fixed, "is " + describe(*wait),
                     "let the debugger on {host} continue or detach", site};
    return Cause{"stopped", Grip::fixed, "is stopped by a signal",
                 fmt::format("on {{host}}, run: kill -CONT {}", now.pid.value_or(0)), site};
}

}  // namespace ranktop::hang
