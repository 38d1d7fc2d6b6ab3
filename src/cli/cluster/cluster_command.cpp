#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/host_name.hpp"
#include "base/own_file.hpp"
#include "base/signals.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/cluster/screen.hpp"
#include "cli/cluster/settings.hpp"
#include "cli/cluster/why.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "model/cluster_units.hpp"
#include "slurm/queries.hpp"
#include "slurm/saved_files.hpp"
#include "view/cluster/report.hpp"
#include "view/cluster/words.hpp"
#include "view/text/time_text.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;
using cluster::FeedState;

/// What `--refresh 0` becomes, being the least that the shared flag takes.
constexpr Duration refresh_at_once = 10ms;

/// What is to be printed, besides the cluster.
struct Question {
    std::optional<cluster::Request> fit;
    bool why = false;
    Duration window{};
    bool wants_screen = false;
};

Result<> check_flags(const Arguments& typed) {
    constexpr auto clashes =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"--serve", "--from"},
                                                                      {"--serve", "--fit"},
                                                                      {"--serve", "--why"},
                                                                      {"--serve", "--once"},
                                                                      {"--why", "--from"},
                                                                      {"--why", "--fit"}});
    for (const auto& [first, second] : clashes) {
        if (typed.has(first) && typed.has(second))
            return bad_usage(fmt::format("{} and {} cannot be used together", first, second),
                             "give one of them");
    }
    return {};
}

Result<Question> read_question(const Options& options) {
    const auto& typed = options.typed;
    RANKTOP_TRY(check_flags(typed));
    RANKTOP_LET(window, typed.duration("--window", {0.1, 3600}, 3s));
    Question question{.why = typed.has("--why"), .window = window};
    if (typed.has("--fit")) {
        RANKTOP_LET(request, of_flag("--fit", cluster::Request::parse(join(typed.all("--fit"), ","))));
        question.fit = std::move(request);
    }
    question.wants_screen =
        has_terminal() && !typed.has("--format") && !typed.has("--once") && !question.fit && !question.why;
    return question;
}

Result<std::function<void(const std::string&)>> open_log(const Arguments& typed) {
    RANKTOP_LET(path, typed.text("--debug"));
    if (path.empty()) return [](const std::string&) {};
    auto opened = open_own_file(path, O_WRONLY | O_APPEND);
    if (!opened)
        return fail("cannot write the log " + opened.error().cause,
                    "give --debug a file that you can write to");
    return [file = std::make_shared<Fd>(std::move(*opened))](const std::string& text) {
        std::ignore = write_all(file->get(), fmt::format("{} [{}] {}\n", iso_time(WallClock::now()),
                                                         ::getpid(), printable(text)));
    };
}

Result<> answer(EventLoop& loop, const Options& options, const Question& question,
                const cluster::Settings& settings, const FeedState& state) {
    const cluster::Scene scene(state.cluster, settings);
    const auto jobs =
        scene.select(std::array{cluster::choice_named(settings, settings.chosen)}, settings.order);
    std::vector<cluster::Diagnosis> diagnoses;
    if (question.why) diagnoses = diagnose_jobs(loop, jobs, question.window, options.timeout);
    if (loop.stopped()) return {};
    const cluster::Report report{state,
                                 settings,
                                 scene,
                                 jobs,
                                 cluster::wall_time(),
                                 question.fit ? &*question.fit : nullptr,
                                 question.why ? &diagnoses : nullptr};
    return options.wants_json() ? write_json(report, print)
                                : write_text(report, detect_text_style(STDOUT_FILENO), print);
}

/// The freshest that can be had in time. It fails only if there has never been a good snapshot.
Result<FeedState> await_snapshot(EventLoop& loop, const slurm::Feed& feed, Duration timeout) {
    {
        const ProgressLine line(loop, [] { return "waiting for Slurm"; });
        // Another viewer may be asking, with a longer timeout, or may have to be taken over from.
        loop.run_until([&] { return feed.settled(); }, Clock::now() + timeout + slurm::Lease::patience + 1s);
    }
    auto state = feed.state();
    if (loop.stopped()) return state;
    if (!feed.settled()) {
        state.attempt.failures = 1;
        state.attempt.last_error = {"Slurm did not answer in time",
                                    "check the controller with 'scontrol ping', or raise --timeout"};
    }
    for (const auto& remark : state.remarks) report({remark});
    if (!state.cluster)
        return std::unexpected(state.attempt.last_error.value_or(Error{"Slurm has not answered yet"}));
    if (const auto* error = state.error()) {
        report({fmt::format("{}; showing the last good snapshot, which is stale by {}", error->cause,
                            cluster::span_text(cluster::wall_time() - state.cluster->taken)),
                error->remedy});
    }
    return state;
}

/// Says on standard error only what changes, since that goes to a service's log.
Result<> serve(EventLoop& loop, slurm::Feed& feed) {
    std::string last_news;
    std::vector<std::string> remarks;
    const auto& state = feed.state();
    const auto lacks_slurm = [&] { return state.error() != nullptr && state.error()->code == ENOENT; };
    feed.on_change([&] {
        for (const auto& remark : state.remarks) {
            if (std::ranges::count(remarks, remark) == 0) report({remark});
        }
        remarks = state.remarks;
        if (!feed.settled() || lacks_slurm()) return;
        const auto news = state.error() != nullptr ? state.error()->text() : "serving " + state.path;
        if (std::exchange(last_news, news) != news) report({news});
    });
    loop.run_until(lacks_slurm);
    feed.on_change({});
    return lacks_slurm() ? Result<>(std::unexpected(*state.error())) : Result<>();
}

/// A pipe may keep us waiting.
Result<cluster::Cluster> read_interruptibly(std::span<const std::string> paths) {
    const UnblockedSignals unblocked;
    return slurm::read_saved_files(paths);
}

Result<> show_files(EventLoop& loop, const Options& options, const Question& question,
                    const ClusterSettings& settings) {
    const auto paths = options.typed.all("--from");
    RANKTOP_LET(saved, read_interruptibly(paths));
    settings.feed.log(fmt::format("read {} nodes and {} jobs from {}", saved.nodes.size(), saved.jobs.size(),
                                  join(paths, " ")));
    const FeedState state{.cluster = std::make_shared<const cluster::Cluster>(std::move(saved)),
                          .role = FeedState::Role::files,
                          .host = this_host_name(),
                          .version = settings.feed.version,
                          .path = join(paths, " ")};
    if (question.wants_screen) return run_cluster_screen(loop, options, settings.view, state, nullptr);
    return answer(loop, options, question, settings.view, state);
}

Result<> show_slurm(EventLoop& loop, const Options& options, const Question& question,
                    ClusterSettings& settings) {
    auto& refresh = settings.feed.refresh;
    const bool at_once = refresh <= refresh_at_once;
    const bool lasting = question.wants_screen || settings.feed.serve;
    refresh = std::max<Duration>(refresh, lasting ? Duration(200ms) : refresh_at_once);
    RANKTOP_LET(feed, slurm::Feed::open(loop, settings.feed));
    // Verdicts are for the jobs that run now, and cost the controller far more than one question does.
    if (at_once || question.why) feed->demand({});
    if (settings.feed.serve) return serve(loop, *feed);
    if (question.wants_screen && slurm::is_installed())
        return run_cluster_screen(loop, options, settings.view, feed->state(), feed.get());

    RANKTOP_LET(state, await_snapshot(loop, *feed, options.timeout));
    if (loop.stopped()) return {};
    if (question.wants_screen) return run_cluster_screen(loop, options, settings.view, state, feed.get());
    feed.reset();
    return answer(loop, options, question, settings.view, state);
}

Result<int> run_cluster(EventLoop& loop, const Options& options) {
    RANKTOP_LET(question, read_question(options));
    RANKTOP_LET(settings, read_cluster_settings(options));
    RANKTOP_LET(log, open_log(options.typed));
    settings.feed.log = log;
    settings.feed.version = RANKTOP_VERSION;
    log(fmt::format("ranktop {} on {}, as {}", RANKTOP_VERSION, this_host_name(), settings.view.viewer.user));

    // A signal is the ordinary end of a publisher alone.
    int ended_by = 0;
    std::vector<EventLoop::Watch> watches;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP})
        watches.push_back(loop.on_signal(signal, [&, signal] { ended_by = signal; }));
    RANKTOP_TRY(options.typed.has("--from") ? show_files(loop, options, question, settings)
                                            : show_slurm(loop, options, question, settings));
    return loop.stopped() && !settings.feed.serve ? 128 + ended_by : exit_done;
}

void allow_refresh_of_zero(Arguments& typed) {
    if (typed.duration("--refresh", {0, to_seconds(refresh_at_once)}, 1s) == 0s)
        typed.add("--refresh", "0.01");
}

}  // namespace

Verb cluster_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop cluster                       the screen; ? lists its keys
  ranktop cluster --once --mine         the map and your jobs, as text
  ranktop cluster --fit gpu=8,type=a100,mem=200G
  ranktop cluster --mine --why          verdicts and idle GPUs of your jobs
  ranktop cluster --state pd --sort start --format json
  ranktop cluster --from nodes.txt jobs.json
  ranktop cluster --serve /shared/ranktop    one poll for the whole site
Lists take commas, wildcards and ! for "not". Groups, filters and defaults come from
/etc/ranktop/cluster.conf and ~/.config/ranktop/cluster.conf.)";
    return {.name = "cluster",
            .help = "Show who holds Slurm's GPUs, what is free, and the queue",
            .examples = examples,
            .flags = {{"--once", "", "Print text, even on a terminal"},
                      {"--mine", "", "Only your jobs"},
                      {"--user", "LIST", "Only these users' jobs"},
                      {"--account", "LIST", "Only these accounts' jobs"},
                      {"--partition", "LIST", "Only these partitions' jobs and nodes"},
                      {"--qos", "LIST", "Only jobs with these QOS"},
                      {"--state", "LIST", "Only jobs in these states: running,pd"},
                      {"--text", "WORDS", "Only jobs with these words in some field"},
                      {"--filter", "NAME", "Only jobs in this group or filter of the config file"},
                      {"--sort", "COLUMN", "Sort jobs by it; --sort=-COLUMN reverses"},
                      {"--columns", "LIST",
                       "Such as id,name,user,account,qos,state,priority,gpus,left,start,where"},
                      {"--unfold", "", "A row for each task of an array"},
                      {"--mode", "gpu|memory|cpu|info", "What the map shows"},
                      {"--map", "auto|rows|dense|none", "A row or a character for each node, or no map"},
                      {"--fit", "REQUEST",
                       "Where this fits now: gpu, type, cpu, mem, nodes, time, partition, feature"},
                      {"--why", "", "Give a verdict on each of your running jobs"},
                      {"--window", "SECONDS", "How long --why observes each job (default 3)"},
                      {"--from", "FILE...", "Read saved Slurm JSON or scontrol text; - is standard input"},
                      {"--refresh", "SECONDS", "How old a snapshot may get (default 30); 0 asks Slurm now"},
                      {"--cache-dir", "DIR",
                       "Where your viewers share their snapshot (default ~/.cache/ranktop)"},
                      {"--serve", "DIR", "Publish snapshots there for all users, until ended"},
                      {"--site-dir", "DIR", "Use the snapshot that is served there"},
                      {"--publisher", "USER", "Trust files served by this user, besides root and Slurm's"},
                      {"--config", "FILE", "Read this in place of the usual config files"},
                      {"--debug", "FILE", "Add a log of polls and snapshots to this file"}},
            .rewrite = allow_refresh_of_zero,
            .run = run_cluster,
            .ends_by_signal = true};
}

}  // namespace ranktop::cli
