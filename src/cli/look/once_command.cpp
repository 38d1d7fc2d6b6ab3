#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "analysis/as_asked.hpp"
#include "cli/commands.hpp"
#include "cli/job/replay.hpp"
#include "cli/job/session.hpp"
#include "cli/output.hpp"
#include "view/json/documents.hpp"
#include "view/text/stacks/snapshot_text.hpp"
#include "view/text/time_text.hpp"

namespace ranktop::cli {
namespace {

Result<> print_snapshot(const Snapshot& snapshot, const Options& options) {
    // The text shows them too, but a person may never see a text that is piped.
    if (options.wants_json() || ::isatty(STDOUT_FILENO) == 0)
        std::ranges::for_each(snapshot.problems, report);
    if (options.wants_json()) return write_snapshot_json(snapshot, print);
    return write_snapshot_text(snapshot, {.threads = options.threads, .details = options.details},
                               detect_text_style(STDOUT_FILENO), print);
}

Result<> require_a_read_rank(const Snapshot& snapshot) {
    if (std::ranges::any_of(snapshot.ranks, [](const Rank& rank) { return !rank.process->error; })) return {};
    if (snapshot.ranks.empty())
        return fail("the job's launcher has started no rank yet", "try again in a moment");
    const auto& first = snapshot.ranks.front();
    return fail(fmt::format("no rank could be read; rank {}: {}", first.number, first.process->error->cause),
                first.process->error->remedy);
}

void report_unrecorded(const Extras& asked, const Extras& shown) {
    const auto check = [](bool wanted, bool there, std::string_view what) {
        if (wanted && !there) report({fmt::format("the recording holds no {}", what)});
    };
    check(asked.native, shown.native, "native frames");
    check(asked.locals, shown.locals, "variables");
    check(asked.strings, shown.strings, "text of strings: it was not made with --strings");
    check(asked.tasks, shown.tasks, "asyncio tasks: it was not made with --tasks");
}

/// `--repeat` goes on from the time of `--at`, and without that ends with the last sample.
Result<> print_recorded(const EventLoop& loop, const Options& options) {
    RANKTOP_LET(repeat, options.typed.count("--repeat", 1));
    RANKTOP_LET(replay, Replay::open(options));
    RANKTOP_LET(chosen, replay.reader().nearest_readable(replay.position()));
    const auto wanted = static_cast<std::size_t>(repeat);
    const auto first = options.typed.has("--at") ? chosen : chosen - std::min(chosen, wanted - 1);
    const auto end = std::min(first + wanted, replay.reader().moments().size());
    Result<> outcome;
    for (auto index = first, printed = std::size_t{0}; index < end && !loop.stopped(); ++index) {
        const auto recorded = replay.reader().read(index);
        if (!recorded) continue;
        const auto snapshot = as_asked(*replay.narrowed(*recorded), options.extras);
        if (printed == 0) report_unrecorded(options.extras, snapshot.extras);
        if (!options.wants_json())
            RANKTOP_TRY(print("recorded at " + date_time_text(snapshot.taken_at) + '\n'));
        RANKTOP_TRY(print_snapshot(snapshot, options));
        if (printed++ == 0 || !outcome) outcome = require_a_read_rank(snapshot);
    }
    replay.report_damage();
    return outcome;
}

}  // namespace

Result<int> run_once(EventLoop& loop, const Options& options) {
    RANKTOP_LET(replays, wants_replay(options));
    if (replays) return done(print_recorded(loop, options));
    RANKTOP_LET(repeat, options.typed.count("--repeat", 1));
    Session session(loop, options);
    RANKTOP_LET(attached, session.attach(Session::Haste::patient));
    Result<> outcome;
    auto due = Clock::now();
    for (int count = 0; attached && count < repeat; ++count) {
        loop.run_until([] { return false; }, due);
        due = std::max(due + options.refresh, Clock::now());
        const auto snapshot = [&] {
            const ProgressLine line(loop, [&] { return session.progress(); });
            return session.look(options.timeout, options.extras);
        }();
        if (loop.stopped()) break;
        if (snapshot->ended) return done(count > 0 ? outcome : fail("the job ended before it could be read"));
        RANKTOP_TRY(print_snapshot(*snapshot, options));
        if (count == 0 || !outcome) outcome = require_a_read_rank(*snapshot);
    }
    return done(outcome);
}

Verb once_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop once                    the stacks of your job, grouped
  ranktop once --threads          with other threads
  ranktop once --native --locals  with C and C++ frames, and variables
  ranktop once --ranks 0-3,8 --details
  ranktop once --pid 4121 --format json
  ranktop once --from night.jsonl.zst --at 03:12

Exits with 0 if any rank was read, and otherwise with 1.)";
    return {.name = "once",
            .help = "Print one snapshot of a job's stacks",
            .examples = examples,
            .shared = {Shared::ranks, Shared::stacks, Shared::choice},
            .flags = {from_flag,
                      at_flag,
                      {"--repeat", "N", "Print N snapshots, --refresh apart; as JSON, one per line"},
                      {"--evidence", "", "In JSON, add all that 'why' judges from"}},
            .run = run_once};
}

}  // namespace ranktop::cli
