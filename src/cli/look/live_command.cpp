#include "analysis/judge.hpp"
#include "analysis/live_verdict.hpp"
#include "cli/commands.hpp"
#include "cli/job/replay.hpp"
#include "cli/job/session.hpp"
#include "cli/look/live_recording.hpp"
#include "cli/look/live_screens.hpp"
#include "cli/output.hpp"
#include "view/tui/live_screen.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

/// Feeds the screen. A picture is due at each refresh, and the verdict may want looks in between.
class LiveRun {
public:
    LiveRun(Session& session, tui::LiveScreen& live, LiveRecording& recording, const Options& options)
        : session_(session), live_(live), recording_(recording), options_(options) {}

    void run(EventLoop& loop) {
        live_.screen().set_status("reading the job's ranks");
        live_.redraw();
        while (!loop.stopped()) {
            const bool ended = look(loop);
            if (ended && session_.await_next_job()) {
                has_picture_ = false;
                verdict_.reset();
                live_.screen().usage().forget();
                continue;
            }
            loop.run_until([&] { return !ended && is_asked(); }, ended ? Deadline::max() : next_look());
        }
    }

private:
    [[nodiscard]] bool is_asked() const {
        return live_.refresh_asked() || live_.screen().wishes() != served_;
    }

    /// A look that is wanted shortly before a picture waits for it, and one look serves both.
    [[nodiscard]] Deadline next_look() const {
        return verdict_ && verdict_->due() + slack < picture_due_ ? verdict_->due() : picture_due_;
    }

    void take_wishes() {
        served_ = live_.screen().wishes();
        if (!served_.verdict) verdict_.reset();
        if (served_.verdict && !verdict_) verdict_.emplace(judge, options_.refresh);
        if (live_.take_refresh() && verdict_) verdict_->end_rest();
    }

    [[nodiscard]] Extras extras_at(Deadline start) const {
        auto extras = served_.recording ? extras_to_record(served_.extras) : served_.extras;
        // The first picture must not wait for symbols to be loaded.
        if (has_picture_ && verdict_ && verdict_->due() <= start + slack) extras.evidence = true;
        return extras;
    }

    /// A slow host is marked as late and its answer used when it comes, so the others need not wait long.
    /// With thousands of hosts, it is we who need the time.
    [[nodiscard]] Duration patience() const {
        const auto for_us = std::ssize(session_.fleet().hosts()) * 400us;
        return std::min<Duration>(options_.timeout, std::max<Duration>(options_.refresh, 2s) + for_us);
    }

    /// True if the job has ended.
    bool look(EventLoop& loop) {
        auto& screen = live_.screen();
        const auto start = Clock::now();
        const bool needs_picture = !has_picture_ || screen.wishes() != served_;
        const bool for_picture = needs_picture || live_.refresh_asked() || start >= picture_due_;
        if (for_picture) picture_due_ = start + options_.refresh;
        take_wishes();

        using enum fleet::JobWatch::Use;
        const bool does_one_task = rank_count_ >= ranks_for_one_task && verdict_ && !served_.recording;
        const bool is_spared = does_one_task && verdict_->ends_window(start);
        const auto snapshot = session_.look(patience(), extras_at(start), is_spared ? once : kept);
        rank_count_ = snapshot->ranks.size();
        if (loop.stopped()) return false;

        screen.set_status(snapshot->ended ? "" : session_.arrivals());
        if (!snapshot->ended && are_hosts_arriving()) return show_part(*snapshot);

        const auto judged_until = verdict_ ? verdict_->seen_until() : WallClock::time_point();
        if (!snapshot->ended) {
            screen.usage().add(*snapshot);
            if (verdict_) verdict_->observe(snapshot, start, Clock::now() - start);
        }
        // A verdict and a picture together would take more than a refresh, so the picture waits for the next.
        const bool has_done_enough =
            does_one_task && !needs_picture && verdict_->seen_until() != judged_until;
        if (for_picture && has_done_enough) picture_due_ = std::min(picture_due_, start + 1s);
        if ((for_picture && !has_done_enough) || snapshot->ended) {
            recording_.follow(snapshot, served_.recording, screen);
            screen.show(snapshot, recording_.problems());
            has_picture_ = true;
        }
        if (verdict_)
            screen.set_judgement({verdict_->verdict(), verdict_->seen_until(), verdict_->in_doubt()});
        live_.redraw();
        return snapshot->ended;
    }

    /// While first answers keep coming, a host without one is no fault, and no matter for a verdict.
    bool are_hosts_arriving() {
        const auto& fleet = session_.fleet();
        const auto answered = std::ranges::count_if(fleet.hosts(), &fleet::Host::reply);
        if (answered > std::exchange(answered_, std::max(answered_, answered))) last_arrival_ = Clock::now();
        is_attached_ = is_attached_ || session_.arrivals().empty() ||
                       Clock::now() > std::max(last_arrival_, fleet.last_turn()) + options_.timeout / 5;
        return !is_attached_;
    }

    bool show_part(Snapshot snapshot) {
        snapshot.problems.clear();
        live_.screen().show(std::make_shared<const Snapshot>(std::move(snapshot)));
        live_.redraw();
        has_picture_ = true;
        picture_due_ = Clock::now() + std::min<Duration>(options_.refresh, 500ms);
        verdict_.reset();
        return false;
    }

    static constexpr std::size_t ranks_for_one_task = 50'000;
    static constexpr Duration slack = LiveVerdict::slack;

    Session& session_;
    tui::LiveScreen& live_;
    LiveRecording& recording_;
    const Options& options_;
    tui::Screen::Wishes served_;
    std::optional<LiveVerdict> verdict_;
    Deadline picture_due_;
    std::size_t rank_count_ = 0;
    bool has_picture_ = false;
    bool is_attached_ = false;
    std::ptrdiff_t answered_ = 0;
    Clock::time_point last_arrival_;
};

}  // namespace

Result<int> run_live(EventLoop& loop, const Options& options) {
    if (!has_terminal() || options.wants_json()) return run_once(loop, options);
    RANKTOP_LET(replays, wants_replay(options));
    if (replays) return run_review(loop, options);
    RANKTOP_LET(path, options.typed.text("--out"));
    Session session(loop, options);
    RANKTOP_LET(attached, session.attach(Session::Haste::eager));
    if (!attached) return exit_done;

    LiveRecording recording(path);
    {
        RANKTOP_LET(live, tui::LiveScreen::open(loop, screen_settings(options)));
        LiveRun(session, *live, recording, options).run(loop);
    }
    return done(recording.finish());
}

Verb live_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop demo                  start here: try it on a small job that hangs
  ranktop                       the live screen for your job; ? lists the keys
  ranktop why                   is it hung, and which rank is at fault?
  ranktop 1234                  the live screen for that Slurm job
  ranktop --hosts node[01-04]   ... for the job on those hosts

With no job named, ranktop takes your allocation's job, or your only job.
Without a terminal, 'ranktop' acts as 'ranktop once'.)";
    return {.help = "top for distributed jobs: the live stack of every rank, on every host.",
            .examples = examples,
            .shared = {Shared::ranks, Shared::stacks, Shared::choice},
            .flags = {no_verdict_flag,
                      {"--out", "FILE",
                       "The file or folder to which the key r records (default ranktop-JOB.jsonl.zst)"},
                      from_flag,
                      at_flag},
            .run = run_live};
}

}  // namespace ranktop::cli
