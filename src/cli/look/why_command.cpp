#include <unistd.h>

#include "analysis/job_end.hpp"
#include "analysis/judge.hpp"
#include "analysis/timeline/moments.hpp"
#include "cli/command.hpp"
#include "cli/job/advice.hpp"
#include "cli/job/drift.hpp"
#include "cli/job/observe.hpp"
#include "cli/job/replay.hpp"
#include "cli/output.hpp"
#include "view/json/verdict_json.hpp"
#include "view/text/verdict_text.hpp"

namespace ranktop::cli {
namespace {

Result<int> print_verdict(Verdict verdict, const Snapshot& last, const Options& options) {
    aim_advice(verdict, options.typed);
    RANKTOP_TRY(print(options.wants_json() ? verdict_json(verdict, last)
                                           : verdict_text(verdict, detect_text_style(STDOUT_FILENO))));
    if (verdict.kind == Verdict::Kind::hung) return exit_finding;
    const bool was_read =
        std::ranges::any_of(last.ranks, [](const Rank& rank) { return !rank.process->error; });
    return was_read ? exit_done : exit_failed;
}

Result<int> judge_recording(const Options& options, Duration window) {
    RANKTOP_LET(replay, Replay::open(options));
    RANKTOP_LET(looks, replay.looks(window));
    replay.report_damage();
    return print_verdict(judge(looks), *looks.back(), options);
}

Result<int> run_why(EventLoop& loop, const Options& options) {
    RANKTOP_LET(window, options.typed.duration("--window", {0.2, 86400}, usual_window));
    RANKTOP_LET(is_replay, wants_replay(options));
    if (is_replay) return judge_recording(options, window);
    Session session(loop, options);
    RANKTOP_LET(attached, session.attach(Session::Haste::patient));
    if (!attached) return exit_done;
    const auto looks = observe(loop, session, options, window);
    // Ctrl-C cuts a long window short, as it does for a profile.
    if (loop.stopped() && (looks.empty() || looks.back()->taken_at - looks.front()->taken_at < usual_window))
        return exit_done;
    if (looks.size() == 1 && is_over(*looks.back())) return fail("the job ended before it could be read");
    auto verdict = judge(looks);
    if (!loop.stopped() && wants_drift(verdict, *looks.back()))
        add_drift(verdict, job_drift(session, *looks.back(), Clock::now() + std::chrono::seconds(1)),
                  *looks.back());
    return print_verdict(std::move(verdict), *looks.back(), options);
}

}  // namespace

Verb why_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop why                     is my job hung, and which rank is at fault?
  ranktop why --window 30         for a job whose steps take many seconds
  ranktop why 1234 --json         about Slurm job 1234, for a script
  ranktop why --from night.jsonl.zst --at hang

The verdict is hung, busy, slow, healthy or unknown. Exits with 3 if it is hung.
Ctrl-C ends a long window early, and still gives the verdict.)";
    return {.name = "why",
            .help = "Say whether a job is hung or slow, and which rank is at fault",
            .examples = examples,
            .shared = {Shared::ranks, Shared::choice},
            .flags = {{"--window", "SECONDS", "How long to observe (default 3)"}, from_flag, at_flag},
            .run = run_why};
}

}  // namespace ranktop::cli
