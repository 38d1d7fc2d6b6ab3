#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/session.hpp"
#include "view/json/documents.hpp"
#include "view/text/snapshot_text.hpp"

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

}  // namespace

Result<int> run_once(EventLoop& loop, const Options& options) {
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

Exits with 0 if any rank was read, and otherwise with 1.)";
    return {.name = "once",
            .help = "Print one snapshot of a job's stacks",
            .examples = examples,
            .shared = {Shared::ranks, Shared::stacks, Shared::choice},
            .flags = {{"--repeat", "N", "Print N snapshots, --refresh apart; as JSON, one per line"},
                      {"--evidence", "", "In JSON, add all that 'why' judges from"}},
            .run = run_once};
}

}  // namespace ranktop::cli
