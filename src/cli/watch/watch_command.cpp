#include <unistd.h>

#include <csignal>

#include <fmt/core.h>

#include "analysis/job_end.hpp"
#include "analysis/stall_watch.hpp"
#include "cli/command.hpp"
#include "cli/job/awaited_job.hpp"
#include "cli/job/batch_script.hpp"
#include "cli/monitor/child.hpp"
#include "cli/output.hpp"
#include "cli/watch/alarm.hpp"
#include "cli/watch/metrics.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

// Between its looks it asks only whether the ranks are still there, which costs far less.
constexpr Duration roll_call_interval = 2s;

struct Plan {
    Duration after{}, interval{}, wait{};
    bool keeps_going = false;
    Alarm alarm;
    MetricsFile metrics;
};

Result<Plan> read_plan(const Options& options) {
    const auto& typed = options.typed;
    constexpr double a_month = 31 * 86400;
    RANKTOP_LET(after, typed.duration("--after", {1, a_month}, 10min));
    RANKTOP_LET(wait, typed.duration("--wait", {0, a_month}, 10min));
    if (!options.command.empty() && !options.selection.empty())
        return bad_usage("a command after -- is the job, so no other can be chosen", "give one or the other");
    const auto interval =
        typed.has("--refresh") ? options.refresh : std::clamp<Duration>(after / 10, 200ms, 10s);
    if (interval > after / 3)
        return bad_usage("--refresh is too long for --after", "make it at most a third of that");
    RANKTOP_LET(alarm, Alarm::from(typed));
    RANKTOP_LET(path, typed.text("--metrics"));
    RANKTOP_LET(metrics, MetricsFile::open(path));
    return Plan{after, interval, wait, typed.has("--keep-going"), alarm, metrics};
}

class Watcher {
public:
    Watcher(EventLoop& loop, const Options& options, Plan& plan, const MonitoredChild* child)
        : loop_(loop),
          options_(options),
          plan_(plan),
          child_(child),
          session_(loop, options),
          target_(session_, options, plan.alarm.child),
          stalls_(plan.after, plan.interval),
          // Slurm suspends us along with the job, whose standing still meanwhile is no hang.
          resumed_(loop.on_signal(SIGCONT, [this] { start_afresh(); })) {}

    /// Gives the number of hangs.
    Result<int> run() {
        const auto outcome = follow();
        plan_.metrics.update({.snapshot = stopped_at_hang() ? last_.get() : nullptr,
                              .verdict = stalls_.recent(),
                              .seconds_without_progress = stalls_.seconds_without_progress(),
                              .hangs = hangs_});
        RANKTOP_TRY(outcome);
        return hangs_;
    }

private:
    [[nodiscard]] bool stopped_at_hang() const { return hangs_ > 0 && !plan_.keeps_going; }
    [[nodiscard]] bool child_has_ended() const { return child_ != nullptr && !child_->is_running(); }

    void start_afresh() {
        stalls_ = StallWatch(plan_.after, plan_.interval);
        next_look_ = {};
    }

    Result<> follow() {
        const auto start = Clock::now();
        auto alone_since = start;
        while (!loop_.stopped() && !child_has_ended() && !stopped_at_hang()) {
            RANKTOP_LET(is_new, target_.search());
            if (is_new) start_afresh();
            tell_person(is_new);
            if (target_.is_attached()) {
                if (!look() && target_.let_go()) return say_farewell();
                alone_since = Clock::now();
            }
            if (awaits_job() && Clock::now() - start > script_grace && script_awaits_only_us()) break;
            if (awaits_job() && Clock::now() - alone_since > plan_.wait && !target_.is_attached())
                return give_up();
            const auto due = std::min({target_.is_attached() ? next_look_ : Deadline::max(),
                                       target_.next_search(), Clock::now() + roll_call_interval});
            loop_.run_until([this] { return child_has_ended() || stopped_at_hang(); }, due);
        }
        return {};
    }

    /// At a terminal, minutes of silence would look like a fault. A batch job's log is spared this.
    void tell_person(bool has_new_job) {
        const bool is_first = !std::exchange(has_searched_, true);
        if (::isatty(STDERR_FILENO) == 0 || child_ != nullptr || loop_.stopped()) return;
        if (has_new_job) {
            report({fmt::format("watching the job; {} without progress will count as a hang",
                                duration_text(plan_.after))});
        } else if (is_first && plan_.wait > 0s) {
            report({fmt::format("no job of yours is running yet; waiting up to {} for one",
                                duration_text(plan_.wait))});
        }
    }

    [[nodiscard]] bool awaits_job() const { return child_ == nullptr && !target_.is_settled(); }

    [[nodiscard]] Result<> give_up() const {
        return last_ ? Result<>() : fail("no job has appeared", "start one, or raise --wait");
    }

    static Result<> say_farewell() {
        report({"the job has ended, so the watch ends too",
                is_in_batch_script() ? "if more steps follow, wrap each: ranktop watch -- srun ..." : ""});
        return {};
    }

    /// False if the job has ended.
    bool look() {
        const bool is_full = Clock::now() >= next_look_;
        if (is_full) next_look_ = Clock::now() + plan_.interval;
        session_.request().want_stacks = is_full;
        const auto snapshot = session_.look(options_.timeout, {.evidence = is_full});
        if (is_over(*snapshot)) return false;
        if (!is_full || loop_.stopped()) return true;

        last_ = snapshot;
        const auto verdict = stalls_.add(snapshot);
        hangs_ += verdict ? 1 : 0;
        plan_.metrics.update({snapshot.get(), stalls_.recent(), stalls_.seconds_without_progress(), hangs_});
        if (verdict) plan_.alarm.raise(loop_, session_, options_, *verdict, stalls_.looks());
        return true;
    }

    EventLoop& loop_;
    const Options& options_;
    Plan& plan_;
    const MonitoredChild* child_;
    Session session_;
    AwaitedJob target_;
    StallWatch stalls_;
    EventLoop::Watch resumed_;
    std::shared_ptr<const Snapshot> last_;
    Deadline next_look_;
    int hangs_ = 0;
    bool has_searched_ = false;
};

Result<int> watch_command(const Options& options, Plan& plan) {
    // Signals go to the command, so they must not stop this loop.
    EventLoop loop;
    MonitoredChild child(loop);
    if (const auto started = child.start(options.command, true); !started) {
        report(started.error());
        return started.error().code == ENOENT ? 127 : 126;
    }
    plan.alarm.child = child.pid();
    const auto hangs = Watcher(loop, options, plan, &child).run();
    if (!hangs) report(hangs.error());
    if (!hangs || *hangs == 0 || plan.keeps_going) return child.wait().status;
    if (child.is_running() && plan.alarm.command.empty())
        report({fmt::format("the job is left running, as pid {}", child.pid()),
                "to end it on a hang, use: --on-hang 'kill $RANKTOP_PID'"});
    return exit_finding;
}

Result<int> run_watch(EventLoop& loop, const Options& options) {
    RANKTOP_LET(plan, read_plan(options));
    if (!options.command.empty()) return watch_command(options, plan);
    RANKTOP_LET(hangs, Watcher(loop, options, plan, nullptr).run());
    return hangs > 0 ? exit_finding : exit_done;
}

}  // namespace

Verb watch_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop watch --after 10m &     in a batch script, before the job
  ranktop watch --on-hang 'scancel $SLURM_JOB_ID' &
  ranktop watch --after 5m -- mpirun -n 64 python train.py
  ranktop watch --keep-going --metrics /var/lib/node_exporter/job.prom

The command of --on-hang finds the facts in RANKTOP_SUMMARY, RANKTOP_CAUSE, RANKTOP_CULPRITS and
RANKTOP_HOSTS, and the files in RANKTOP_REPORT, RANKTOP_JSON and RANKTOP_RECORDING.
Exits with 3 on a hang, and otherwise when the job ends: with 0, or the status of the command after --.)";
    return {
        .name = "watch",
        .help = "Stay with a job, and save a report if it hangs",
        .examples = examples,
        .shared = {Shared::ranks, Shared::choice},
        .flags = {{"--after", "TIME", "How long the job may go without progress (default 10m)"},
                  {"--on-hang", "COMMAND", "Run this with sh on a hang"},
                  {"--keep-going", "", "Keep watching after a hang"},
                  {"--out", "FOLDER", "Where reports go (default: here)"},
                  {"--metrics", "FILE", "Keep this Prometheus text file current"},
                  {"--refresh", "SECONDS", "Time between samples (default: a tenth of --after, at most 10)"},
                  {"--wait", "TIME", "How long to wait for a job to appear (default 10m)"}},
        .operands = Operands::optional_command,
        .run = run_watch};
}

}  // namespace ranktop::cli
