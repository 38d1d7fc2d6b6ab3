#include <unistd.h>

#include <tuple>

#include <fmt/core.h>

#include "analysis/job_end.hpp"
#include "base/json_writer.hpp"
#include "base/shell.hpp"
#include "base/unicode.hpp"
#include "cli/command.hpp"
#include "cli/job/recorder.hpp"
#include "cli/job/session.hpp"
#include "cli/output.hpp"
#include "cli/recording/recorded_job.hpp"
#include "view/text/phrases.hpp"
#include "view/text/time_text.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr double most_seconds = 366 * 86400.0;

struct Plan {
    std::string path;
    std::optional<Duration> duration;
    std::optional<Duration> keep;
    bool quiet = false;
};

Result<Plan> plan_of(const Arguments& typed) {
    RANKTOP_LET(path, typed.text("--out"));
    RANKTOP_LET(duration, typed.duration("--duration", {0, most_seconds}, {}));
    RANKTOP_LET(keep, typed.duration("--keep", {1, most_seconds}, {}));
    Plan plan{.path = path, .quiet = typed.has("--quiet")};
    if (duration > 0s) plan.duration = duration;
    if (typed.has("--keep")) plan.keep = keep;
    return plan;
}

/// Tells on standard error how a recording goes: its start, and each new verdict.
class Narrator {
public:
    explicit Narrator(bool quiet) : quiet_(quiet) {}

    void begin(const Snapshot& first, const Recorder& recorder) const {
        const auto earlier = recorder.file().earlier_samples();
        say(fmt::format("recording {} of job {} to {}{}", amount(first.ranks.size(), "rank"), first.job.id,
                        recorder.file().path(),
                        earlier > 0 ? ", after its " + amount(earlier, "sample") : ""));
    }

    void observe(const Moment& moment) {
        // A verdict that comes and goes would fill the job's log.
        const bool hung = moment.verdict == Verdict::Kind::hung;
        if (moment.verdict == Verdict::Kind::unknown || hung == hung_ || moment.time - said_at_ < 1min)
            return;
        say(fmt::format("{}: the job {}", date_time_text(moment.time), hung ? "seems to hang" : "goes on"));
        hung_ = hung;
        said_at_ = moment.time;
    }

    void say(std::string_view text) const {
        if (!quiet_) std::ignore = write_all(STDERR_FILENO, printable(text) + '\n');
    }

private:
    bool quiet_;
    bool hung_ = false;
    WallClock::time_point said_at_;
};

Result<> print_outcome(const Recorder& recorder, bool ended, const Plan& plan, const Options& options) {
    const auto& file = recorder.file();
    if (options.wants_json()) {
        JsonWriter json;
        json.open_object().key("schema").value(1).key("path").string(file.path());
        json.key("samples").value(recorder.samples()).key("bytes").value(file.bytes());
        json.key("ended").value(ended).close_object();
        return print(std::move(json).take() + '\n');
    }
    if (plan.quiet) return {};
    return print(fmt::format("{}Recorded {} ({}). To see them:\n  ranktop review {}\n",
                             ended ? "The job has ended. " : "", amount(recorder.samples(), "sample"),
                             bytes_text(file.bytes()), printable(quote_command(std::span(&file.path(), 1)))));
}

std::shared_ptr<const Snapshot> look(Session& session, Duration patience, const Extras& extras) {
    auto snapshot = session.look(patience, extras);
    if (!is_over(*snapshot)) return snapshot;
    auto last = std::make_shared<Snapshot>(*snapshot);
    last->ended = true;
    return last;
}

Result<std::shared_ptr<const Snapshot>> first_look(EventLoop& loop, Session& session, RecordedJob& job,
                                                   const Options& options) {
    const ProgressLine line(loop, [&] { return session.progress(); });
    for (bool is_attached = true; is_attached;) {
        auto snapshot = look(session, options.timeout, extras_to_record(options.extras));
        if (loop.stopped()) return fail("stopped before the first sample");
        if (!snapshot->ended) return snapshot;
        RANKTOP_LET(has_next, job.go_on(Deadline::max()));
        is_attached = has_next;
    }
    return fail("the job ended before it could be read");
}

Result<int> run_record(EventLoop& loop, const Options& options) {
    RANKTOP_LET(plan, plan_of(options.typed));
    Session session(loop, options);
    RecordedJob job(loop, session, options);
    RANKTOP_LET(attached, job.attach());
    if (!attached) return exit_done;

    auto due = Clock::now();
    RANKTOP_LET(snapshot, first_look(loop, session, job, options));
    RANKTOP_LET(recorder, Recorder::open(plan.path, *snapshot, plan.keep));
    Narrator narrator(plan.quiet);
    narrator.begin(*snapshot, recorder);
    std::ranges::for_each(snapshot->problems, report);

    const auto until = plan.duration ? Clock::now() + *plan.duration : Deadline::max();
    // A slow host is marked as late and its answer used when it comes, so the others need not wait long.
    const auto patience = std::min(options.timeout, std::max<Duration>(options.refresh, 2s));
    while (!loop.stopped()) {
        RANKTOP_TRY(recorder.append(snapshot));
        if (const auto warning = recorder.take_warning()) report(*warning);
        narrator.observe(recorder.moment());
        RANKTOP_LET(has_more, snapshot->ended ? job.go_on(until) : true);
        if (!has_more) break;
        due = std::max(due + options.refresh, Clock::now());
        loop.run_until([] { return false; }, std::min(due, until));
        if (due > until || loop.stopped()) break;
        RANKTOP_TRY(job.keep_up());
        auto next = look(session, patience, extras_to_record(options.extras));
        if (!loop.stopped()) snapshot = std::move(next);
    }
    RANKTOP_TRY(recorder.close());
    return done(print_outcome(recorder, snapshot->ended, plan, options));
}

}  // namespace

Verb record_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop record                         until the job ends, to ranktop-JOB.jsonl.zst
  ranktop record --keep 2h --quiet &     in a batch script, before the job
  ranktop record --slurm-job 1234        all its steps, one after another
  ranktop record --duration 60 --refresh 0.2

Ctrl-C ends it. A recording of the same job is continued, and any other file is left as it is.
Read it with review, summarize or report, or with --from for once, why and profile.)";
    return {.name = "record",
            .help = "Record a job's stacks and resources to a file",
            .examples = examples,
            .shared = {Shared::ranks, Shared::choice},
            .flags = {{"--out", "FILE", "The recording, or a folder for it (default ranktop-JOB.jsonl.zst)"},
                      {"--refresh", "SECONDS", "Time between samples (default 1)"},
                      {"--duration", "TIME",
                       "Stop after this long: 90, 10m, 8h; by default, or with 0, when the job ends"},
                      {"--keep", "TIME", "Drop samples that are older than this: 2h"},
                      {"--quiet", "", "Print only errors"},
                      {"--native", "", "Also record threads that have no Python frames"},
                      {"--strings", "", "Also record the text of strings, which may be secret"},
                      {"--tasks", "", "Also record suspended asyncio tasks"}},
            .run = run_record,
            .ends_by_signal = true};
}

}  // namespace ranktop::cli
