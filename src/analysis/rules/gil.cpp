#include <fmt/core.h>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::optional<Cause> gil_rule(const Subject& subject) {
    if (!subject.waits(Wait::Kind::lock)) return std::nullopt;
    for (const auto& holder : subject.process.threads) {
        if (&holder == &subject.thread) continue;
        if (holder.share([](const ThreadLook& look) { return look.thread->gil == true; }) < 1) continue;
        // A thread that wants the GIL wakes every few milliseconds to ask for it.
        if (!subject.thread.site().awaits_gil && subject.motion.wakings < 20) continue;
        const auto* wait = holder.usual_wait();
        return Cause{
            .name = "gil",
            .grip = Grip::fixed,
            .text = fmt::format("waits for the GIL, which {} holds{}", thread_name(holder.thread()),
                                wait == nullptr ? "" : " while " + describe(*wait)),
            .next = "release the GIL around the call that blocks; 'ranktop once --native --threads' shows it",
            .site = holder.site().in_users_file ? &holder.site() : nullptr};
    }
    return std::nullopt;
}

}  // namespace ranktop::hang
