#include <unistd.h>

#include <algorithm>
#include <list>

#include <fmt/core.h>

#include "analysis/as_asked.hpp"
#include "base/host_name.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/job/replay.hpp"
#include "cli/monitor/child.hpp"
#include "cli/monitor/sampler.hpp"
#include "cli/monitor/search.hpp"
#include "cli/output.hpp"
#include "model/usage.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* default_name = "app.py";
constexpr Duration default_interval = 2s;
constexpr Duration default_length = 30s;
constexpr Arguments::Bounds interval_bounds{0.01, 86400};
constexpr Arguments::Bounds length_bounds{0, 366 * 86400};
constexpr long pidfd_open_call = 434;  // On every architecture; older headers lack it.
constexpr int exit_not_runnable = 126;
constexpr int exit_not_found = 127;

/// `--pid auto` is the same as `--name`, and a pid that is given makes a name needless.
void resolve_auto(Arguments& typed) {
    const auto pids = typed.all("--pid");
    if (pids.size() == 1 && lower_case(trim(pids.front())) == "auto") {
        typed.remove("--pid");
        if (!typed.has("--name")) typed.add("--name", default_name);
    } else if (!pids.empty()) {
        typed.remove("--name");
    }
}

/// Hears at once of the end of processes on this host, where the kernel can tell of it.
class EndWatch {
public:
    EndWatch(EventLoop& loop, const std::vector<int>& pids) {
        for (const int pid : pids) {
            Fd handle(static_cast<int>(::syscall(pidfd_open_call, pid, 0)));
            if (!handle) continue;
            const auto entry = running_.emplace(running_.end(), std::move(handle), EventLoop::Watch());
            entry->second = loop.when_readable(entry->first.get(), [this, entry] { running_.erase(entry); });
        }
    }

    [[nodiscard]] bool any_runs() const { return !running_.empty(); }

private:
    std::list<std::pair<Fd, EventLoop::Watch>> running_;
};

MonitorProgress::Form progress_form(const Options& options) {
    using Form = MonitorProgress::Form;
    if (options.typed.has("--quiet")) return Form::none;
    const bool can_redraw =
        ::isatty(STDERR_FILENO) != 0 && Environment::of_this_process().get("TERM") != "dumb";
    // A command's own output would run into the bar.
    const bool shares_terminal = !options.command.empty() && ::isatty(STDOUT_FILENO) != 0;
    return can_redraw && !shares_terminal ? Form::bar : Form::lines;
}

Result<MonitorPlan> read_plan(const Options& options) {
    const auto& typed = options.typed;
    RANKTOP_LET(interval, typed.duration("--interval", interval_bounds, default_interval));
    RANKTOP_LET(length,
                typed.duration("--duration", length_bounds, options.command.empty() ? default_length : 0s));
    MonitorPlan plan{.interval = interval,
                     .length = length > 0s ? std::optional(length) : std::nullopt,
                     .progress = progress_form(options)};
    for (const auto& list : typed.all("--host-pid")) {
        for (const auto word : split(list, ',')) {
            RANKTOP_LET(pid, read_positive("--host-pid", word));
            plan.host_pids.push_back(pid);
        }
    }
    if (!options.command.empty() && (!options.selection.empty() || typed.has("--from")))
        return bad_usage("both a command and something that already runs are named", "give only one of them");
    return plan;
}

/// A name alone is first that of a process here, and then that of a job anywhere. False if it was
/// sought here in vain.
Result<bool> resolve_name(Options& options) {
    auto others = options.selection;
    const auto name = std::exchange(others.name, {});
    if (name.empty() || !others.empty()) return true;
    RANKTOP_LET(pids, find_processes_named(name, Clock::now() + options.timeout));
    if (pids.size() == 1) options.selection = {.pids = pids};
    return !pids.empty();
}

Result<int> monitor_running(EventLoop& loop, Options options, MonitorPlan plan, MonitorResults& results) {
    RANKTOP_LET(may_be_here, resolve_name(options));
    const auto& selection = options.selection;
    const EndWatch ends(loop, selection.hosts.empty() ? selection.pids : std::vector<int>{});
    if (ends.any_runs()) plan.is_running = [&] { return ends.any_runs(); };
    if (!plan.host_pids.empty() && selection.pids.empty() && selection.name.empty())
        return bad_usage("--host-pid does not say which process it is for",
                         "choose that with --pid or --name");

    const auto measured = MonitorSampler(loop, options, std::move(plan), results).run();
    if (!measured && !may_be_here) {
        return fail(fmt::format("no process of yours on this host is named '{}', and {}", selection.name,
                                measured.error().cause),
                    "check --name, give --pid, or " + measured.error().remedy);
    }
    RANKTOP_TRY(measured);
    if (results.run().sample_count() == 0)
        results.note({"measuring ended before the first interval did", "a shorter --interval catches more"});
    return results.finish(options, std::nullopt);
}

/// For a command that ended before its first sample, what the kernel says of it makes one.
void add_only_sample(const CommandEnd& end, const Options& options, MonitorResults& results) {
    const int pid = options.selection.pids.front();
    Snapshot snapshot{.job = {.id = std::to_string(pid),
                              .launcher = std::string(chosen_launcher),
                              .size = 1,
                              .command = quote_command(options.command)},
                      .taken_at = WallClock::now(),
                      .ranks = {{.host = this_host_name(),
                                 .process = std::make_shared<const Process>(Process{.pid = pid})}}};
    const auto milliseconds = [](double seconds) { return static_cast<std::uint64_t>(seconds * 1000); };
    results.start_again();
    snapshot.ranks[0].usage =
        std::make_shared<const Usage>(Usage{.disk_read_bytes = 0, .disk_written_bytes = 0});
    results.add(snapshot, 0);
    snapshot.ranks[0].usage =
        std::make_shared<const Usage>(Usage{.at_ms = milliseconds(end.seconds) + 1,
                                            .cpu_ms = milliseconds(end.cpu_seconds),
                                            .rss_bytes = end.peak_rss_bytes,
                                            .disk_read_bytes = end.disk_read_bytes,
                                            .disk_written_bytes = end.disk_written_bytes});
    results.add(snapshot, end.seconds);
}

/// Whatever goes wrong with measuring, the command runs to its end.
Result<int> monitor_command(Options options, MonitorPlan plan, MonitorResults& results) {
    EventLoop loop;
    MonitoredChild child(loop);
    if (const auto started = child.start(options.command, results.wants_profile()); !started) {
        report(started.error());
        return started.error().code == ENOENT ? exit_not_found : exit_not_runnable;
    }
    options.selection.pids = {child.pid()};
    plan.is_running = [&] { return child.is_running(); };
    plan.started = child.started();
    const auto interval = plan.interval;
    const auto measured = MonitorSampler(loop, options, std::move(plan), results).run();
    const auto end = child.wait();
    if (!measured && from_seconds(end.seconds) > std::max<Duration>(interval, 1s))
        results.note(measured.error());
    if (results.run().sample_count() == 0) add_only_sample(end, options, results);
    const auto finished = results.finish(options, end);
    if (end.status == 0) return finished;
    if (!finished) report(finished.error());
    return end.status;
}

Result<int> monitor_recording(EventLoop& loop, const Options& options, MonitorResults& results) {
    RANKTOP_LET(replay, Replay::open(options));
    Profile profile{.plan = {.timeline = results.wants_timeline()}};
    std::optional<WallClock::time_point> start;
    RANKTOP_TRY(replay.for_each([&](std::size_t, const Replay::SnapshotPtr& snapshot) {
        if (std::ranges::none_of(snapshot->ranks, is_measured)) return true;
        if (!start) start = snapshot->taken_at;
        if (results.wants_profile()) add_snapshot(profile, as_asked(*snapshot, {}));
        loop.run_until([] { return false; }, Clock::now() + 1us);  // Lets a signal through.
        return results.add(*snapshot, to_seconds(snapshot->taken_at - *start)) && !loop.stopped();
    }));
    replay.report_damage();
    if (!start) return fail("the recording holds no resource use", "monitor the live job");
    if (results.wants_profile()) results.write_profile(profile);
    return results.finish(options, std::nullopt);
}

Result<int> run_monitor(EventLoop& loop, const Options& options) {
    RANKTOP_LET(plan, read_plan(options));
    RANKTOP_LET(replays, wants_replay(options));
    if (replays && (options.typed.has("--interval") || options.typed.has("--duration")))
        return bad_usage("a recording's times are fixed", "leave out --interval and --duration");
    RANKTOP_LET(results, MonitorResults::open(options.typed));
    if (replays) return monitor_recording(loop, options, results);
    if (!options.command.empty()) return monitor_command(options, std::move(plan), results);
    return monitor_running(loop, options, std::move(plan), results);
}

}  // namespace

Verb monitor_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop monitor                                30 s of your job, on all its hosts
  ranktop monitor --pid 4121 --interval 0.5 --duration 0 --output use.csv
  ranktop monitor --name train.py --plot use.svg --spy
  ranktop monitor --slurm-job 81 --per-rank --output ranks.csv
  ranktop monitor --output use.csv -- python train.py

100% is one core or one GPU. Ctrl-C ends the measuring and still gives the summary.
With a command after --, the exit status is the command's.)";
    return {
        .name = "monitor",
        .help = "Measure CPU, memory, GPU and disk use",
        .examples = examples,
        .shared = {Shared::ranks, Shared::choice},
        .flags =
            {{"--interval", "SECONDS", "Time between samples (default 2)"},
             {"--duration", "SECONDS",
              "How long to measure (default 30, or a command's life); 0 means until the job ends"},
             {"--output", "FILE", "Write each sample as a row of CSV; - is standard output"},
             {"--per-rank", "", "Give each rank a row of its own"},
             {"--gpu-output", "FILE", "Write CSV with a row for each GPU"},
             {"--plot", "FILE", "Draw the figures over time, as SVG"},
             {"--spy", "", "Also sample stacks, for a flame graph"},
             {"--spy-output", "FILE", "Where the flame graph goes (default pyspy_profile.svg)"},
             {"--host-pid", "PID", "In a container: the pid by which the GPU's driver knows the process"},
             {"--quiet", "", "Show no live figures"},
             {"--pid", "PID", "A process with its descendants, a launcher's job, or 'auto' to go by --name"},
             {"--name", "TEXT", "The process or job whose command contains TEXT (with --pid auto: app.py)"},
             from_flag},
        .operands = Operands::optional_command,
        .rewrite = resolve_auto,
        .run = run_monitor,
        .ends_by_signal = true};
}

}  // namespace ranktop::cli
