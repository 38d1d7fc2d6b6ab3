#include <unistd.h>

#include "analysis/judge.hpp"
#include "cli/job/replay.hpp"
#include "cli/output.hpp"
#include "view/json/summary_json.hpp"
#include "view/text/summary_text.hpp"

namespace ranktop::cli {
namespace {

Result<int> run_summarize(EventLoop& loop, const Options& options) {
    RANKTOP_LET(top, options.typed.count("--top", 5));
    RANKTOP_LET(path, recording_named(options));
    if (path.empty())
        return bad_usage("'summarize' takes a recording", "write it like: ranktop summarize FILE");
    RANKTOP_LET(replay, Replay::open(path, options));
    auto& reader = replay.reader();
    Summarizer summarizer;
    RANKTOP_TRY(replay.scan(loop, 1, [&](std::size_t index, const Snapshot& snapshot) {
        summarizer.add(index, snapshot, reader.moments()[index]);
    }));
    if (loop.stopped()) return exit_done;

    auto summary = summarizer.finish(
        top, reader.ended(), [&](std::size_t index) { return replay.snapshot(index).value_or(nullptr); });
    if (summary.stopped) {
        const auto latest = replay.position_to_judge();
        const bool still_hangs = reader.moments()[latest].verdict == Verdict::Kind::hung;
        RANKTOP_LET(looks,
                    replay.looks(usual_window, still_hangs ? latest : summary.hangs.back().judged_index));
        summary.verdict = judge(looks);
    }
    summary.only_changes = reader.only_changes();
    summary.problems = reader.problems();
    replay.report_damage();
    return done(print(options.wants_json() ? summary_json(summary)
                                           : summary_text(summary, top, detect_text_style(STDOUT_FILENO))));
}

}  // namespace

Verb summarize_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop summarize night.jsonl.zst
  ranktop summarize night.jsonl.zst --top 10 --ranks 0-7
  ranktop summarize mpiptop-session.jsonl --format json)";
    return {.name = "summarize",
            .help = "Say what happened in a recording, and when progress stopped",
            .examples = examples,
            .flags = {{"--top", "N", "How many states and moments to list (default 5)"},
                      {"--ranks", "LIST", "Only these ranks: 0-3,8"},
                      {"--from", "FILE", "The recording, in place of FILE"}},
            .operands = Operands::files,
            .run = run_summarize};
}

}  // namespace ranktop::cli
