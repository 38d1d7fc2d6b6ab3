#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

Cause explain(const ProcessTrack& process, const ThreadTrack& thread, Sites& sites, int hops) {
    // Those that know more about a wait come before those that know less.
    constexpr decltype(&gil_rule) rules[] = {gil_rule,       prompt_rule, disk_rule, full_pipe_rule,
                                             file_lock_rule, child_rule,  loop_rule, sleep_rule,
                                             lock_rule,      socket_rule};
    const auto motion = motion_of(thread, process);
    const Subject subject{process, thread, motion, sites, thread.usual_wait(), hops};
    std::optional<Cause> cause;
    for (const auto rule : rules) {
        if (!cause) cause = rule(subject);
    }
    if (!cause && subject.wait != nullptr)
        cause = Cause{.name = "blocked",
                      .text = "is " + describe(*subject.wait),
                      .next = "find what should end that wait"};
    if (!cause) cause = Cause{.name = "still", .text = "stands still"};
    if (cause->site == nullptr) cause->site = &thread.site();
    return *cause;
}

}  // namespace ranktop::hang
