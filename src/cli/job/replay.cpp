#include "cli/job/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/timeline/tracker.hpp"
#include "cli/job/replay_time.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

/// Of a long window, so many ranks are held in all its looks together.
constexpr std::size_t most_ranks_held = 200'000;
constexpr std::size_t fewest_thinned_looks = 16;
constexpr std::size_t most_problems_shown = 10;
/// Slurm gives ranks 30 s to exit, unless a site allows more.
constexpr auto longest_kill = std::chrono::seconds(120);

Result<store::Reader> open_reader(const std::string& path) {
    RANKTOP_LET(reader, store::Reader::open(path, [tracker = MomentTracker()](const auto& snapshot) mutable {
                    return tracker.advance(snapshot);
                }));
    if (!reader.moments().empty()) return std::move(reader);
    const auto& problems = reader.problems();
    return fail(reader.path() + ": the recording holds no complete sample",
                problems.empty() ? "if it has only just been started, try again" : problems.front().cause);
}

/// A job's last samples may catch it on its way out, with no rank left to read. This is the one before them.
std::size_t last_with_ranks(store::Reader& reader) {
    const auto is_there = [](const Rank& rank) {
        return !rank.process->error || rank.process->state == State::unreachable;
    };
    const auto last = reader.moments().size() - 1;
    auto found = last;
    // Samples are changes, and so are cheap to read only forwards. Most recordings need just the last.
    const auto has_ranks = [&](std::size_t index) {
        const auto snapshot = reader.read(index);
        return snapshot && std::ranges::any_of((*snapshot)->ranks, is_there);
    };
    if (has_ranks(last)) return last;
    for (auto index = window_begin(reader.moments(), last, longest_kill); index < last; ++index) {
        if (has_ranks(index)) found = index;
    }
    return found;
}

}  // namespace

Result<bool> wants_replay(const Options& options) {
    const auto& typed = options.typed;
    if (!typed.has("--from") && options.files.empty()) {
        if (typed.has("--at")) return bad_usage("--at is for a recording", "name one with --from");
        return false;
    }
    if (!options.selection.empty())
        return bad_usage("a recording cannot be used with a flag that chooses a live job",
                         "give one of them");
    return true;
}

Result<std::string> recording_named(const Options& options) {
    if (options.files.size() + (options.typed.has("--from") ? 1 : 0) > 1)
        return bad_usage("more than one recording is named", "name one");
    if (options.files.empty()) return options.typed.text("--from");
    if (options.files.front().empty()) return bad_usage("the name of the recording is empty");
    return options.files.front();
}

Result<Replay> Replay::open(const Options& options) {
    RANKTOP_LET(path, options.typed.text("--from"));
    return open(path, options);
}

Result<Replay> Replay::open(const std::string& path, const Options& options) {
    RANKTOP_LET(at, options.typed.text("--at", "end"));
    RANKTOP_LET(reader, open_reader(path));
    RANKTOP_LET(position, sample_at(reader.moments(), at));
    Replay replay(std::move(reader), options.ranks);
    replay.time_was_chosen_ = options.typed.has("--at");
    replay.position_ =
        replay.time_was_chosen_ || !replay.reader_.ended() ? position : last_with_ranks(replay.reader_);
    if (options.ranks.empty()) return replay;
    RANKTOP_LET(snapshot, replay.snapshot());
    if (snapshot->ranks.empty())
        return fail(fmt::format("--ranks: the recording has no rank {}", options.ranks.to_string()),
                    "see its ranks with 'ranktop summarize'");
    return replay;
}

Replay::SnapshotPtr Replay::narrowed(SnapshotPtr snapshot) const {
    if (ranks_.empty()) return snapshot;
    auto copy = std::make_shared<Snapshot>(*snapshot);
    std::erase_if(copy->ranks, [&](const Rank& rank) { return !ranks_.contains(rank.number); });
    return copy;
}

Result<Replay::SnapshotPtr> Replay::snapshot(std::size_t index) {
    RANKTOP_LET(sound, reader_.nearest_readable(index));
    RANKTOP_LET(found, reader_.read(sound));
    return narrowed(found);
}

std::size_t Replay::position_to_judge() {
    if (time_was_chosen_) return position_;
    const auto moments = reader_.moments();
    const auto gone_at = [this](std::size_t index) {
        const auto found = reader_.read(index);
        return found ? count_gone(**found) : max_job_size;
    };
    if (gone_at(position_) == 0) return position_;
    auto before = position_;
    int fewest = max_job_size;
    for (auto index = window_begin(moments, position_, longest_kill); index <= position_; ++index) {
        if (const int gone = gone_at(index); gone <= fewest) {
            fewest = gone;
            before = index;
        }
    }
    return moments[before].verdict == Verdict::Kind::hung ? before : position_;
}

Result<std::vector<Replay::SnapshotPtr>> Replay::looks(Duration window, std::size_t last) {
    RANKTOP_LET(end, reader_.nearest_readable(last));
    const auto first = window_begin(reader_.moments(), end, window);
    const auto most =
        std::max(most_ranks_held / std::max(reader_.moments()[end].ranks, 1), fewest_thinned_looks);
    const auto stride = (end - first) / most + 1;
    std::vector<SnapshotPtr> found;
    for (auto index = first; index <= end; ++index) {
        if (index != first && (end - index) % stride != 0) continue;
        if (auto look = reader_.read(index)) found.push_back(narrowed(std::move(*look)));
    }
    return found;
}

Result<> Replay::for_each(const Visitor& visit, std::size_t first) {
    RANKTOP_TRY(reader_.nearest_readable(first));
    for (auto index = first; index <= position_; ++index) {
        auto snapshot = reader_.read(index);
        if (snapshot && !visit(index, narrowed(std::move(*snapshot)))) break;
    }
    return {};
}

Result<> Replay::scan(EventLoop& loop, std::size_t stride,
                      const std::function<void(std::size_t, const Snapshot&)>& visit) {
    RANKTOP_LET(last, reader_.nearest_readable(reader_.moments().size() - 1));
    auto polled_at = Clock::now();
    for (auto index = last % stride; index <= last && !loop.stopped(); index += stride) {
        if (auto snapshot = reader_.read(index)) visit(index, *narrowed(std::move(*snapshot)));
        // Signals are taken only while the loop runs.
        if (Clock::now() - polled_at < std::chrono::milliseconds(100)) continue;
        loop.run_until([] { return false; }, Clock::now() + std::chrono::microseconds(100));
        polled_at = Clock::now();
    }
    return {};
}

void Replay::report_damage() {
    const auto& problems = reader_.problems();
    const auto shown = std::span(problems).first(std::min(problems.size(), most_problems_shown));
    std::ranges::for_each(shown, report);
    if (const auto more = problems.size() - shown.size(); more > 0)
        report({fmt::format("{}: the recording is damaged in {} more places", reader_.path(), more)});
}

}  // namespace ranktop::cli
