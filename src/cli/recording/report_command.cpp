#include <algorithm>

#include <fmt/core.h>

#include "analysis/as_asked.hpp"
#include "analysis/timeline/moments.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/job/drift.hpp"
#include "cli/job/observe.hpp"
#include "cli/job/recorder.hpp"
#include "cli/job/replay.hpp"
#include "cli/output.hpp"
#include "cli/recording/report_file.hpp"
#include "view/html/page.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cli {
namespace {

/// Of a long recording, the page takes in so many ranks in all its samples together.
constexpr std::size_t most_ranks_taken = 1'000'000;

struct Made {
    std::string page;  ///< Empty if the user has left.
    Job job;
    Verdict verdict;
};

Result<Made> from_live_job(EventLoop& loop, const Options& options, Duration window) {
    Session session(loop, options);
    RANKTOP_LET(attached, session.attach(Session::Haste::patient));
    if (!attached) return Made();
    const auto looks = observe(loop, session, options, window, extras_to_record(options.extras));
    if (loop.stopped()) return Made();
    if (looks.empty() || looks.front()->ended) return fail("the job ended before it could be read");
    auto verdict = judge(looks);
    std::optional<Drift> drift;
    if (!looks.back()->ended) drift = job_drift(session, *looks.back(), Clock::now() + options.timeout);
    return Made{report_page(looks, verdict, drift ? &*drift : nullptr, options.extras.native),
                looks.back()->job, verdict};
}

std::vector<std::string> notes_on(const store::Reader& reader, std::size_t stride) {
    std::vector<std::string> notes{fmt::format("From the recording {}.", base_name(reader.path()))};
    if (stride > 1)
        notes.push_back(
            fmt::format("One in {} of its {} is shown.", stride, amount(reader.moments().size(), "sample")));
    if (reader.only_changes()) notes.emplace_back("mpiptop records only changes, and no resource use.");
    if (reader.ended()) notes.emplace_back("The job has ended.");
    return notes;
}

Result<Made> from_recording(EventLoop& loop, const Options& options, const std::string& path,
                            Duration window) {
    RANKTOP_LET(replay, Replay::open(path, options));
    const auto& reader = replay.reader();
    const auto moments = reader.moments();
    const auto stride = (moments.size() * moments.back().ranks / most_ranks_taken) + 1;
    html::Page page(options.extras.native);
    RANKTOP_TRY(replay.scan(loop, stride, [&](std::size_t index, const Snapshot& snapshot) {
        const auto first = index - std::min(index, stride - 1);
        const auto gravest =
            std::ranges::min(moments.subspan(first, index - first + 1), {}, &Moment::verdict).verdict;
        const auto next = moments[std::min(index + stride, moments.size() - 1)].time;
        page.add(snapshot, gravest,
                 reader.only_changes() ? std::optional(next - snapshot.taken_at) : std::nullopt);
    }));
    if (loop.stopped()) return Made();

    RANKTOP_LET(looks, replay.looks(window));
    const auto verdict = judge(looks);
    const auto shown = as_asked(*looks.back(), options.extras);
    replay.report_damage();
    return Made{page.render({.shown = &shown,
                             .verdict = &verdict,
                             .notes = notes_on(reader, stride),
                             .problems = reader.problems()}),
                shown.job, verdict};
}

Result<> print_outcome(const std::string& path, const Made& made, const Options& options) {
    const auto word = to_string(made.verdict.kind);
    if (!options.wants_json())
        return print(fmt::format("Wrote {} ({}). The verdict: {}.\n", printable(path),
                                 bytes_text(made.page.size()), word));
    JsonWriter json;
    json.open_object().key("schema").value(1).key("path").string(path).key("bytes").value(made.page.size());
    return print(std::move(json.key("verdict").string(word).close_object()).take() + '\n');
}

Result<int> run_report(EventLoop& loop, const Options& options) {
    const auto& typed = options.typed;
    RANKTOP_LET(window, typed.duration("--window", {0.1, 3600}, usual_window));
    RANKTOP_LET(out, typed.text("--out"));
    RANKTOP_LET(recording, recording_named(options));
    RANKTOP_TRY(wants_replay(options));
    if (!out.empty() && out != "-") RANKTOP_TRY(check_report_path(out));
    RANKTOP_LET(made, recording.empty() ? from_live_job(loop, options, window)
                                        : from_recording(loop, options, recording, window));
    if (made.page.empty()) return exit_done;
    if (out == "-") return done(print(made.page));
    const auto path = out.empty() ? file_stem_of(made.job) + ".html" : out;
    RANKTOP_TRY(save_report(path, made.page));
    return done(print_outcome(path, made, options));
}

}  // namespace

Verb report_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop report                        about your job, to ranktop-JOB.html
  ranktop report --window 30 --out job.html
  ranktop report night.jsonl.zst        about a recording
  ranktop report --from night.jsonl.zst --at 03:12

The page needs no network. It holds commands, paths and lines of source: read it before you send it.)";
    return {.name = "report",
            .help = "Write one HTML page about a job or a recording",
            .examples = examples,
            .shared = {Shared::ranks, Shared::choice},
            .flags = {{"--out", "FILE", "The page, or - for standard output (default ranktop-JOB.html)"},
                      {"--window", "SECONDS", "How long to observe for the verdict (default 3)"},
                      {"--native", "", "Show C, C++ and Fortran frames"},
                      from_flag,
                      at_flag},
            .operands = Operands::files,
            .run = run_report};
}

}  // namespace ranktop::cli
