#include "cli/replay.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/timeline/tracker.hpp"
#include "cli/output.hpp"
#include "cli/replay_time.hpp"

namespace ranktop::cli {
namespace {

/// Of a long window, so many ranks are held in all its looks together.
constexpr std::size_t most_ranks_held = 200'000;
constexpr std::size_t fewest_thinned_looks = 16;
constexpr std::size_t most_problems_shown = 10;

Result<store::Reader> open_reader(const std::string& path) {
    RANKTOP_LET(reader, store::Reader::open(path, [tracker = MomentTracker()](const auto& snapshot) mutable {
                    return tracker.advance(snapshot);
                }));
    if (!reader.moments().empty()) return std::move(reader);
    const auto& problems = reader.problems();
    return fail(reader.path() + ": the recording holds no complete sample",
                problems.empty() ? "if it has only just been started, try again" : problems.front().cause);
}

}  // namespace

Result<bool> wants_replay(const Options& options) {
    const auto& typed = options.typed;
    if (!typed.has("--from")) {
        if (typed.has("--at")) return bad_usage("--at is for a recording", "name one with --from");
        return false;
    }
    if (!options.selection.empty())
        return bad_usage("--from cannot be used with a flag that chooses a live job", "give one of them");
    return true;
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
    replay.position_ = position;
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

void Replay::report_damage() {
    const auto& problems = reader_.problems();
    const auto first = std::min(std::exchange(reported_, problems.size()), problems.size());
    const auto shown =
        std::span(problems).subspan(first, std::min(problems.size() - first, most_problems_shown));
    std::ranges::for_each(shown, report);
    if (const auto more = problems.size() - first - shown.size(); more > 0)
        report({fmt::format("{}: the recording is damaged in {} more places", reader_.path(), more)});
}

}  // namespace ranktop::cli
