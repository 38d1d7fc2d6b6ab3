#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/session.hpp"
#include "view/tui/live_screen.hpp"

namespace ranktop::cli {

using namespace std::chrono_literals;

Result<int> run_live(EventLoop& loop, const Options& options) {
    if (!has_terminal() || options.wants_json()) return run_once(loop, options);
    Session session(loop, options);
    RANKTOP_LET(attached, session.attach(Session::Haste::eager));
    if (!attached) return exit_done;

    bool refresh_asked = false;
    RANKTOP_LET(screen, tui::LiveScreen::open(loop, {.threads = options.threads,
                                                     .details = options.details,
                                                     .refresh = options.refresh,
                                                     .extras = options.extras,
                                                     .on_refresh_key = [&] { refresh_asked = true; }}));
    screen->set_status("reading the job's ranks");
    loop.stop_when([&] { return screen->quit_requested(); });
    // A slow host is marked as late and its answer used when it comes, so the others need not wait long.
    const auto patience = std::min(options.timeout, std::max<Duration>(options.refresh, 2s));
    for (auto due = Clock::now(); !loop.stopped();) {
        due = std::max(due, Clock::now()) + options.refresh;
        const auto asked = screen->extras();
        const auto snapshot = session.look(patience, asked);
        if (loop.stopped()) break;
        screen->show(snapshot);
        refresh_asked = false;
        if (snapshot->ended && session.await_next_job()) continue;
        if (loop.run_until([&] { return (refresh_asked || screen->extras() != asked) && !snapshot->ended; },
                           snapshot->ended ? Deadline::max() : due))
            due = Clock::now();
    }
    loop.stop_when({});
    return exit_done;
}

Verb live_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop                         the live screen for your job
  ranktop --slurm-job 1234        ... for that Slurm job
  ranktop --hosts node[01-04]     ... for the job on those hosts
  ranktop once --format json      one snapshot, for a script
  ranktop demo                    try it on a small job that hangs

Without a terminal, 'ranktop' acts as 'ranktop once'. On the screen, ? lists the keys.)";
    return {.help = "top for distributed jobs: the live stack of every rank, on every host.",
            .examples = examples,
            .shared = {Shared::ranks, Shared::stacks, Shared::choice},
            .run = run_live};
}

}  // namespace ranktop::cli
