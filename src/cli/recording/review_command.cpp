#include <algorithm>

#include "analysis/judge.hpp"
#include "cli/commands.hpp"
#include "cli/job/replay.hpp"
#include "cli/job/replay_time.hpp"
#include "cli/look/live_screens.hpp"
#include "cli/output.hpp"
#include "view/tui/live_screen.hpp"

namespace ranktop::cli {
namespace {

/// The usage table's past is read anew after each jump, so that of a large job is shorter.
constexpr std::size_t most_ranks_for_usage = 100'000;

tui::Timeline::Recording outline_of(const store::Reader& reader) {
    return {reader.moments(), reader.only_changes(), reader.ended()};
}

/// Feeds the screen with the sample that its timeline selects, and follows the file as it grows.
class ReviewRun {
public:
    ReviewRun(Replay& replay, tui::LiveScreen& live) : replay_(replay), live_(live) {}

    Result<> run(EventLoop& loop, Duration refresh) {
        RANKTOP_TRY(show());
        for (auto due = Clock::now() + refresh; !loop.stopped();) {
            bool stale = loop.run_until([this] { return live_.screen().wishes() != served_; }, due);
            if (Clock::now() >= due) {
                stale |= follow();
                due = Clock::now() + refresh;
            }
            if (stale && !loop.stopped()) RANKTOP_TRY(show());
        }
        return {};
    }

private:
    /// Whether there is anything new to show.
    bool follow() {
        auto& reader = replay_.reader();
        const auto grown = reader.refresh();
        const auto trouble = grown ? std::nullopt : std::optional(grown.error());
        const bool trouble_is_new = std::exchange(trouble_, trouble) != trouble;
        if (!grown.value_or(false) || reader.moments().empty()) return trouble_is_new;
        const auto start = live_.screen().timeline().moments().front().time;
        if (reader.moments().front().time != start) usage_until_.reset();
        live_.screen().update_timeline(outline_of(reader));
        return true;
    }

    Result<> show() {
        auto& screen = live_.screen();
        served_ = screen.wishes();
        if (served_.position >= replay_.reader().moments().size()) return {};
        if (served_.extras.usage) read_usage();
        auto verdict = served_.verdict ? read_verdict() : nullptr;
        RANKTOP_LET(snapshot, replay_.snapshot(served_.position));
        auto problems = replay_.reader().problems();
        if (trouble_) problems.push_back(*trouble_);
        screen.show(snapshot, std::move(problems));
        screen.set_judgement({.verdict = std::move(verdict)});
        live_.redraw();
        return {};
    }

    void read_usage() {
        auto& usage = live_.screen().usage();
        const auto last = served_.position;
        const std::size_t ranks = std::max(replay_.reader().moments()[last].ranks, 1);
        auto first = last - std::min(last, std::clamp<std::size_t>(most_ranks_for_usage / ranks, 8,
                                                                   RankHistory::length));
        if (usage_until_ && *usage_until_ >= first && *usage_until_ <= last) {
            first = *usage_until_ + 1;
        } else {
            usage.forget();
        }
        for (auto index = first; index <= last; ++index) {
            if (const auto snapshot = replay_.reader().read(index)) usage.add(*replay_.narrowed(*snapshot));
        }
        usage_until_ = last;
    }

    /// In the first seconds of a hang, it is the verdict that was reached after them.
    std::shared_ptr<const Verdict> read_verdict() {
        const auto& timeline = live_.screen().timeline();
        const auto hang = timeline.hang();
        const auto last = std::max(served_.position, hang ? hang->judged : 0);
        const auto moments = timeline.moments();
        if (!hang && moments[last].verdict == Verdict::Kind::unknown &&
            std::chrono::abs(moments[last].time - moments.front().time) < usual_window)
            return nullptr;
        const auto looks = replay_.looks(usual_window, last);
        return looks ? std::make_shared<const Verdict>(judge(*looks)) : nullptr;
    }

    Replay& replay_;
    tui::LiveScreen& live_;
    tui::Screen::Wishes served_;
    std::optional<std::size_t> usage_until_;  ///< The last sample that the usage table has been given.
    std::optional<Error> trouble_;            ///< Why the file cannot be followed.
};

Result<int> run_review_of_file(EventLoop& loop, const Options& options) {
    if (options.files.size() + options.typed.all(from_flag.name).size() != 1)
        return bad_usage("'review' takes one recording", "write it like: ranktop review night.jsonl.zst");
    auto from_file = options;
    if (!options.files.empty()) from_file.typed.add(from_flag.name, options.files.front());
    return run_live(loop, from_file);
}

}  // namespace

Result<int> run_review(EventLoop& loop, const Options& options) {
    RANKTOP_LET(replay, Replay::open(options));
    auto settings = screen_settings(options);
    settings.timeline.emplace(outline_of(replay.reader()), replay.position());
    settings.find_time = sample_at;
    Result<> outcome;
    {
        RANKTOP_LET(live, tui::LiveScreen::open(loop, std::move(settings)));
        outcome = ReviewRun(replay, *live).run(loop, options.refresh);
    }
    replay.report_damage();
    return done(outcome);
}

Verb review_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop review night.jsonl.zst             at its end, and following it if it grows
  ranktop review night.jsonl.zst --at hang
  ranktop review mpiptop-session.jsonl

Left and Right move in time, Down and Up zoom, [ and ] go to a change, and H to the start of a hang.
Without a terminal, it acts as 'ranktop once --from FILE'.)";
    return {.name = "review",
            .help = "Show a recording on the screen, with a timeline",
            .examples = examples,
            .shared = {Shared::stacks},
            .flags = {{at_flag.name, at_flag.value,
                       "Open at 03:12:45, 2026-05-01T03:12, +90s, -5m, start, hang, or end (default)"},
                      {from_flag.name, from_flag.value, "The same as FILE"},
                      {"--ranks", "LIST", "Only these ranks: 0-3,8"},
                      {"--refresh", "SECONDS", "Time between checks for new samples (default 1)"},
                      no_verdict_flag},
            .operands = Operands::files,
            .run = run_review_of_file};
}

}  // namespace ranktop::cli
