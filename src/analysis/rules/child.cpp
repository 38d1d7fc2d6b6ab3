#include <fmt/core.h>

#include "analysis/rules/rules.hpp"

namespace ranktop::hang {
namespace {

using Kind = Wait::Kind;

bool may_await_child(const Subject& subject) {
    return subject.waits(Kind::child) || (subject.waits(Kind::pipe_read) && subject.wait->subject.empty()) ||
           runs_workers(subject.thread.thread().stack);
}

/// A worker that is out of work waits in its library; one that is stuck, in the user's code or on something
/// that no rank will end.
int suspicion(const ProcessTrack& child, const Cause& cause, const Subject& subject) {
    if (subject.waits(Kind::child) && subject.wait->pid == child.process().pid && cause.grip != Grip::idle)
        return 5;
    if (cause.name == "missing") return 2;
    if (cause.grip != Grip::idle) return cause.grip == Grip::passing ? 3 : 4;
    if (cause.site != nullptr && cause.site->in_users_file) return 1;
    return subject.waits(Kind::child) && !child.process().command.contains("resource_tracker") ? 0 : -1;
}

}  // namespace

std::optional<Cause> child_rule(const Subject& subject) {
    if (!may_await_child(subject)) return std::nullopt;
    std::optional<Cause> best;
    const ProcessTrack* chosen = nullptr;
    int most = -1;
    // The list holds all descendants, so the one at the end of a chain is among them.
    const auto* only = sole_awaited_child(subject.process, subject.wait);
    for (const auto& child : subject.process.children) {
        if (only != nullptr && only != &child) continue;
        auto cause = explain_state(child);
        if (!cause && !child.threads.empty())
            cause = explain(child, child.threads.front(), subject.sites, subject.hops + 1);
        if (!cause) continue;
        const auto* its_wait = child.threads.empty() ? nullptr : child.threads.front().usual_wait();
        const int its =
            its_wait != nullptr && its_wait->kind == Kind::child ? -1 : suspicion(child, *cause, subject);
        if (its <= most) continue;
        most = its;
        best = std::move(cause);
        chosen = &child;
    }
    if (!best) return std::nullopt;
    if (best->name == "missing") {
        return Cause{"dead_child", Grip::fixed,
                     fmt::format("waits for {}, which has died", child_name(chosen->process())),
                     "see the kernel's log on {host}: a worker that vanishes was often killed for memory"};
    }
    best->text = fmt::format("waits for {}, which {}", child_name(chosen->process()), best->text);
    best->name = best->grip == Grip::passing ? best->name : "stuck_child";
    if (best->site != nullptr && (!best->site->in_users_file || best->site->frame->file.empty()))
        best->site = nullptr;
    return best;
}

}  // namespace ranktop::hang
