#include <unistd.h>

#include <fmt/core.h>

#include "analysis/as_asked.hpp"
#include "analysis/job_end.hpp"
#include "base/unicode.hpp"
#include "cli/commands.hpp"
#include "cli/job/replay.hpp"
#include "cli/output.hpp"
#include "cli/profile/profile_file.hpp"
#include "cli/profile/profile_run.hpp"
#include "view/json/profile_json.hpp"
#include "view/text/phrases.hpp"
#include "view/text/profile/profile_text.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* default_output = "ranktop-profile.svg";
constexpr Duration default_length = 30s;
constexpr double max_seconds = 30 * 86400;
constexpr std::size_t functions_in_text = 8;
constexpr std::size_t functions_in_json = 30;

/// What the command's own flags say.
struct Wishes {
    ProfilePlan plan;
    std::optional<Duration> length;
    FlameOptions flames;
    std::vector<ProfileFile> files;
};

Result<ProfilePlan> read_plan(const Arguments& typed) {
    ProfilePlan plan{.native = typed.has("--native"),
                     .children = !typed.has("--no-children"),
                     .threads = typed.has("--threads")};
    RANKTOP_LET(rate, typed.count("--rate", plan.rate));
    if (rate > max_profile_rate)
        return bad_usage(fmt::format("--rate: {} is more than {} samples a second", rate, max_profile_rate),
                         "100 suits most jobs");
    RANKTOP_LET(mode, typed.one_of("--mode", {"wall", "cpu", "gil"}));
    plan.rate = rate;
    for (const auto known : {ProfileMode::cpu, ProfileMode::gil}) {
        if (mode == to_string(known)) plan.mode = known;
    }
    return plan;
}

Result<Wishes> read_wishes(const Arguments& typed, bool replays) {
    RANKTOP_LET(plan, read_plan(typed));
    RANKTOP_LET(length, typed.duration("--duration", {0, max_seconds}, replays ? 0s : default_length));
    Wishes wishes{.plan = plan, .length = length > 0s ? std::optional(length) : std::nullopt};
    if (replays && (typed.has("--rate") || plan.mode == ProfileMode::cpu))
        return bad_usage(typed.has("--rate") ? "a recording's rate is fixed"
                                             : "a recording does not tell CPU time by stack",
                         "leave the flag out, or profile the live job");
    if (typed.has("--functions")) wishes.flames.detail = Detail::functions;
    if (typed.has("--diff")) {
        RANKTOP_LET(chosen, of_flag("--diff", RankSet::parse(typed.all("--diff").back())));
        wishes.flames.chosen = chosen;
    }

    std::vector<std::string> paths(typed.all("--output").begin(), typed.all("--output").end());
    if (paths.empty()) paths.emplace_back(default_output);
    for (const auto& path : paths) {
        if (std::ranges::any_of(wishes.files, [&](const ProfileFile& file) { return file.is_at(path); }))
            return bad_usage(fmt::format("--output: '{}' is given twice", path));
        RANKTOP_LET(file, ProfileFile::open(path));
        if (replays && file.is_at(typed.all("--from").back()))
            return bad_usage(fmt::format("--output: {} is the recording", path), "choose another name");
        wishes.plan.timeline = wishes.plan.timeline || file.needs_timeline();
        wishes.files.push_back(std::move(file));
    }
    if (typed.has("--diff") &&
        std::ranges::count(wishes.files, ProfileFile::Format::svg, &ProfileFile::format) == 0)
        return bad_usage("--diff draws a flame graph, and no output is one",
                         "add an --output that ends in .svg");
    return wishes;
}

Result<> check_chosen(const RankSet& chosen, const Profile& profile) {
    if (chosen.empty() || profile.ranks.empty()) return {};
    RankSet all;
    for (const auto& [number, rank] : profile.ranks) all.insert(number);
    const auto count =
        std::ranges::count_if(profile.ranks, [&](const auto& rank) { return chosen.contains(rank.first); });
    if (std::cmp_less(count, chosen.size()))
        return bad_usage("--diff: not all of these ranks are profiled", "choose from " + all.to_string());
    if (std::cmp_equal(count, all.size()))
        return bad_usage("--diff: no rank is left to compare with", "choose only some of " + all.to_string());
    return {};
}

/// Every file is tried, and the summary printed, whatever fails.
Result<> deliver(const Profile& profile, Wishes& wishes, const Options& options) {
    Result<> outcome;
    std::vector<std::string> written;
    for (auto& file : wishes.files) {
        auto wrote = file.write(profile, wishes.flames);
        if (wrote) written.push_back(file.path());
        if (!wrote && !outcome) report(outcome.error());
        if (!wrote) outcome = std::move(wrote);
    }
    if (profile.timeline.lacks_tracks())
        report({fmt::format("the trace has only the first {} threads of a rank",
                            Timeline::max_tracks_per_rank)});
    if (options.wants_json()) {
        RANKTOP_TRY(print(profile_json(profile, summarize_profile(profile, functions_in_json), written)));
        return outcome;
    }
    auto text = profile_text(profile, summarize_profile(profile, functions_in_text),
                             detect_text_style(STDOUT_FILENO));
    if (!written.empty()) text += '\n';
    for (const auto& path : written) text += fmt::format("Wrote {}\n", printable(path));
    RANKTOP_TRY(print(text));
    return outcome;
}

/// Each look also finds new ranks and children. With many hosts it costs us more.
Duration look_interval(const fleet::Fleet& fleet) {
    return std::clamp<Duration>(fleet.hosts().size() * 10ms, 250ms, 2s);
}

Result<> sample(Session& session, ProfileRun& run, const Wishes& wishes, const Options& options) {
    auto& loop = session.fleet().loop();
    const auto start = Clock::now();
    const auto end = wishes.length ? start + *wishes.length : Deadline::max();
    // An agent begins a little after we ask it to, and so ends a little after we would.
    const auto latest = wishes.length ? end + 2s + Duration(2s) / wishes.plan.rate : end;
    const ProgressLine line(loop, [&] {
        return fmt::format("profiling {}: {}{}, {}; Ctrl-C ends it and writes",
                           amount(run.profile().ranks.size(), "rank"), duration_text(Clock::now() - start),
                           wishes.length ? " of " + duration_text(*wishes.length) : "",
                           amount(run.profile().samples(), "sample"));
    });
    for (bool first = true; !loop.stopped() && Clock::now() < latest; first = false) {
        const auto snapshot =
            session.look(first ? options.timeout : std::min<Duration>(options.timeout, 2s), {});
        run.observe(*snapshot);
        if (first && !loop.stopped()) RANKTOP_TRY(check_chosen(wishes.flames.chosen, run.profile()));
        const auto now = Clock::now();
        if (is_over(*snapshot) || (now >= end && run.is_complete())) break;
        // No more time is spent on a job that cannot be read.
        const bool is_refused =
            !run.profile().ranks.empty() && std::ranges::all_of(run.profile().ranks, [](const auto& entry) {
                const auto& rank = entry.second;
                return rank.tally().taken == 0 && rank.error && rank.error->code == EPERM;
            });
        if (is_refused) break;
        loop.run_until([] { return false; },
                       std::clamp(end, now + 20ms, now + look_interval(session.fleet())));
    }
    return {};
}

Result<> profile_live(EventLoop& loop, Wishes& wishes, const Options& options) {
    Session session(loop, options);
    RANKTOP_LET(attached, session.attach(Session::Haste::patient));
    if (!attached) return fail("no job was profiled");
    session.request().want_stacks = false;
    ProfileRun run(session, wishes.plan, look_interval(session.fleet()), wishes.length);
    RANKTOP_TRY(sample(session, run, wishes, options));
    const auto& profile = run.finish();
    std::ranges::for_each(run.problems(), report);
    if (profile.tally().taken == 0) return fail("no rank could be sampled, so nothing was written");
    return deliver(profile, wishes, options);
}

Result<> profile_recording(EventLoop& loop, Wishes& wishes, const Options& options) {
    RANKTOP_LET(replay, Replay::open(options));
    const auto& moments = replay.reader().moments();
    auto first = wishes.length ? replay.position() : 0;
    while (first > 0 && moments[replay.position()].time - moments[first - 1].time <= wishes.length) --first;
    Profile profile{.plan = wishes.plan};
    RANKTOP_TRY(replay.for_each(
        [&](std::size_t index, const Replay::SnapshotPtr& snapshot) {
            const bool stood = replay.reader().only_changes() && index < replay.position();
            add_snapshot(profile, as_asked(*snapshot, {.native = wishes.plan.native}),
                         stood ? std::optional(moments[index + 1].time - moments[index].time) : std::nullopt);
            return !loop.stopped();
        },
        first));
    replay.report_damage();
    if (profile.tally().taken == 0)
        return fail("the recording holds no stacks in that time, so nothing was written");
    RANKTOP_TRY(check_chosen(wishes.flames.chosen, profile));
    return deliver(profile, wishes, options);
}

Result<int> run_profile(EventLoop& loop, const Options& options) {
    RANKTOP_LET(replays, wants_replay(options));
    RANKTOP_LET(wishes, read_wishes(options.typed, replays));
    return done(replays ? profile_recording(loop, wishes, options) : profile_live(loop, wishes, options));
}

}  // namespace

Verb profile_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop profile                             30 s of your job, to ranktop-profile.svg
  ranktop profile --duration 10 --mode cpu --native --output cpu.svg
  ranktop profile --diff 3                    how rank 3 differs from the rest
  ranktop profile --output run.folded --output run.pftrace
  ranktop profile --from RECORDING --at hang --duration 5m

Endings: .svg for a flame graph, .folded, .speedscope.json, and .pftrace or .trace.json for Perfetto.
Ctrl-C ends the sampling early and still writes the result.)";
    return {
        .name = "profile",
        .help = "Draw a flame graph, and say which ranks wait or differ",
        .examples = examples,
        .shared = {Shared::ranks, Shared::choice},
        .flags = {{"--duration", "SECONDS", "How long to sample (default 30); 0 means until the job ends"},
                  {"--rate", "HZ", "Samples a second, of each process (default 100)"},
                  {"--output", "FILE",
                   "Its ending picks the format (default ranktop-profile.svg); may repeat"},
                  {"--mode", "wall|cpu|gil",
                   "Count wall time (wall, the default), CPU time (cpu) or GIL holders (gil)"},
                  {"--native", "", "Add C, C++ and Fortran frames, and their threads"},
                  {"--no-children", "", "Leave out the ranks' child processes"},
                  {"--threads", "", "Keep threads apart by name; with --native, count idle ones too"},
                  {"--functions", "", "Merge the lines of each function"},
                  {"--diff", "RANKS", "Colour the graph by how these ranks differ from the rest"},
                  from_flag,
                  at_flag},
        .run = run_profile,
        .ends_by_signal = true};
}

}  // namespace ranktop::cli
