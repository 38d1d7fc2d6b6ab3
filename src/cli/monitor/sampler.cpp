#include "cli/monitor/sampler.hpp"

#include <algorithm>

#include "model/usage.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

/// Rates over less would be noise, as the kernel counts the time of ended children in hundredths of a second.
constexpr Duration shortest_last_interval = 100ms;
constexpr Duration pause_without_ranks = 200ms;
constexpr Duration min_patience = 500ms;
constexpr Duration max_attach_pause = 10s;

/// A launcher may yet start ranks again, but chosen processes that have ended stay so.
bool has_ended(const Snapshot& snapshot) {
    const auto may_be_alive = [](const Rank& rank) {
        return is_measured(rank) || rank.process->state == State::unreachable;
    };
    return snapshot.ended ||
           (snapshot.job.launcher == chosen_launcher && std::ranges::none_of(snapshot.ranks, may_be_alive));
}

/// How a process stood at its start, so that the first interval also covers the time that we took to find it.
Snapshot at_birth(Snapshot snapshot, Clock::time_point started) {
    for (auto& rank : snapshot.ranks) {
        rank.usage = std::make_shared<const Usage>(
            Usage{.at_ms = static_cast<std::uint64_t>(started.time_since_epoch() / 1ms),
                  .disk_read_bytes = 0,
                  .disk_written_bytes = 0});
    }
    return snapshot;
}

}  // namespace

MonitorSampler::MonitorSampler(EventLoop& loop, const Options& options, MonitorPlan plan,
                               MonitorResults& results)
    : loop_(loop),
      options_(options),
      plan_(std::move(plan)),
      results_(results),
      session_(loop, options),
      progress_(loop, plan_.progress, plan_.length) {
    results_.make_room = [this] { progress_.erase(); };
}

MonitorSampler::~MonitorSampler() {
    results_.make_room = [] {};
}

Result<> MonitorSampler::run() {
    // A target that outlives its job has become another: a script that ends in `exec mpirun`, for one. A
    // command of ours may be an srun that is still in the queue.
    bool was_attached = false;
    for (auto pause = pause_without_ranks;; pause = std::min(2 * pause, max_attach_pause)) {
        const auto attached = attach();
        if (!attached && !was_attached && !plan_.started) return std::unexpected(attached.error());
        if (!attached) why_none_ = attached.error();
        if (attached && *attached && !std::exchange(was_attached, true)) attached_at_ = Clock::now();
        if (attached && (!*attached || follow() == Outcome::done)) break;
        if (!plan_.is_running ||
            loop_.run_until([this] { return target_has_ended(); }, std::min(Clock::now() + pause, end())) ||
            loop_.stopped() || Clock::now() >= end())
            break;
    }
    if (profile_) {
        const auto& profile = profile_->finish();
        for (const auto& problem : profile_->problems()) results_.note(problem);
        if (start_) results_.write_profile(profile);
    }
    if (start_) return {};
    return std::unexpected(why_none_.value_or(Error{"nothing was measured", "try again"}));
}

Result<bool> MonitorSampler::attach() {
    progress_.erase();
    RANKTOP_LET(attached, session_.attach(Session::Haste::patient));
    if (!attached) return false;
    session_.request().want_stacks = false;
    session_.request().host_pids = plan_.host_pids;
    if (results_.wants_profile() && !profile_)
        profile_.emplace(session_, ProfilePlan{.timeline = results_.wants_timeline()}, plan_.interval);
    return true;
}

MonitorSampler::Outcome MonitorSampler::follow() {
    for (;;) {
        const bool had_ended = target_has_ended();
        if (const auto outcome = look(); outcome != Outcome::goes_on) return outcome;
        if (last_look_ >= end() || (had_ended && plan_.started)) return Outcome::done;
        // Ranks may outlive their launcher.
        if (had_ended) plan_.is_running = {};
        loop_.run_until([this] { return target_has_ended(); }, next_look());
        if (loop_.stopped()) return Outcome::done;
    }
}

MonitorSampler::Outcome MonitorSampler::look() {
    const auto now = last_look_ = Clock::now();
    // A silent host must not cost the others their next sample.
    const auto patience = start_ ? std::min(std::max(plan_.interval * 3 / 4, min_patience), options_.timeout)
                                 : options_.timeout;
    const auto snapshot = session_.look(patience, {.usage = true});
    if (profile_) profile_->observe(*snapshot);
    if (loop_.stopped()) return Outcome::done;
    const bool ended = has_ended(*snapshot);
    if (!snapshot->ended) {
        for (const auto& problem : snapshot->problems) results_.note(problem);
    }

    const auto shortest = ended || target_has_ended() ? shortest_last_interval
                                                      : std::min(plan_.interval / 4, shortest_last_interval);
    if (!start_) {
        begin(*snapshot, now);
    } else if (!snapshot->ended &&
               (now - last_sample_ >= shortest || (!ended && results_.run().sample_count() == 0))) {
        last_sample_ = now;
        if (!results_.add(*snapshot, to_seconds(now - *start_))) return Outcome::done;
    }
    if (ended) return Outcome::job_ended;
    progress_.show(results_.run().history().total(), start_.value_or(attached_at_));
    return Outcome::goes_on;
}

void MonitorSampler::begin(const Snapshot& snapshot, Clock::time_point now) {
    if (snapshot.ended || std::ranges::none_of(snapshot.ranks, is_measured)) {
        const auto* error = snapshot.ranks.empty() ? nullptr : &snapshot.ranks.front().process->error;
        why_none_ = has_ended(snapshot) ? Error{"the target ended before it could be measured"}
                    : error != nullptr && *error
                        ? Error{"no rank could be measured: " + (*error)->cause, (*error)->remedy}
                        : Error{"the job's launcher has started no rank", "try again once it has"};
        return;
    }
    const bool from_birth = plan_.started && snapshot.job.launcher == chosen_launcher;
    start_ = last_sample_ = from_birth ? *plan_.started : now;
    results_.add(from_birth ? at_birth(snapshot, *start_) : snapshot, 0);
}

Deadline MonitorSampler::next_look() const {
    if (!start_) return std::min(Clock::now() + pause_without_ranks, end());
    // Times that have been missed are left out, and those after them stay where they are.
    const auto passed =
        std::max(last_sample_ + plan_.interval / 2, Clock::now() - plan_.interval / 2) - *start_;
    const auto due = *start_ + (passed / plan_.interval + 1) * plan_.interval;
    return due + std::min(plan_.interval / 2, shortest_last_interval) > end() ? end() : due;
}

Deadline MonitorSampler::end() const {
    return plan_.length ? start_.value_or(attached_at_) + *plan_.length : Deadline::max();
}

}  // namespace ranktop::cli
