#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cli/job/session.hpp"
#include "cli/monitor/progress.hpp"
#include "cli/monitor/results.hpp"
#include "cli/profile/profile_run.hpp"

namespace ranktop::cli {

struct MonitorPlan {
    Duration interval{};
    std::optional<Duration> length;
    std::vector<int> host_pids;
    MonitorProgress::Form progress = MonitorProgress::Form::none;

    /// For a target on this host whose end we hear of at once. Otherwise empty.
    std::function<bool()> is_running;
    /// When the target started, if we started it.
    std::optional<Clock::time_point> started;
};

/// Looks at a job at even times, which count from the first, until it ends, the time is up or the loop is
/// stopped.
class MonitorSampler {
public:
    MonitorSampler(EventLoop& loop, const Options& options, MonitorPlan plan, MonitorResults& results);
    MonitorSampler(const MonitorSampler&) = delete;
    MonitorSampler& operator=(const MonitorSampler&) = delete;
    ~MonitorSampler();

    /// Fails if nothing could be measured.
    Result<> run();

private:
    enum class Outcome { goes_on, job_ended, done };

    Result<bool> attach();
    Outcome follow();
    Outcome look();
    void begin(const Snapshot& snapshot, Clock::time_point now);
    [[nodiscard]] Deadline next_look() const;
    [[nodiscard]] Deadline end() const;
    [[nodiscard]] bool target_has_ended() const { return plan_.is_running && !plan_.is_running(); }

    EventLoop& loop_;
    const Options& options_;
    MonitorPlan plan_;
    MonitorResults& results_;
    Session session_;
    MonitorProgress progress_;
    std::optional<ProfileRun> profile_;
    Clock::time_point attached_at_ = Clock::now();
    std::optional<Clock::time_point> start_;  ///< Of the first interval.
    Clock::time_point last_look_, last_sample_;
    std::optional<Error> why_none_;
};

}  // namespace ranktop::cli
