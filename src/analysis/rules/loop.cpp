#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::optional<Cause> loop_rule(const Subject& subject) {
    const auto idle = idle_loop_of(subject.thread, subject.motion);
    if (!idle) return std::nullopt;
    const auto* loop = subject.motion.loop;
    const auto header =
        loop == nullptr ? "" : ": " + loop->header.substr(0, loop->header.find_last_not_of(":{ ") + 1);
    if (idle->kind == IdleLoop::Kind::endless) {
        if (loop->sleeps)
            return Cause{"sleep", Grip::parked, "sleeps in a loop that has no way out" + header,
                         "give the loop an end"};
        return Cause{"endless_loop", Grip::parked, "is in a loop that has no way out" + header,
                     "give the loop an end"};
    }
    if (idle->kind == IdleLoop::Kind::spinning || subject.motion.running_share > 0.5)
        return Cause{"endless_loop", Grip::idle, "spins in a loop in which nothing changes" + header,
                     "find what should end the loop"};
    if (runs(subject.thread.thread().stack, "file_baton.py") ||
        runs(subject.thread.thread().stack, "/filelock/"))
        return std::nullopt;
    return Cause{"polling", Grip::idle, "polls for something that does not come" + header,
                 "find what should end the loop"};
}

}  // namespace ranktop::hang
