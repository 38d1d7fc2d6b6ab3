#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "store/reader.hpp"

namespace ranktop::cli {

/// For the flags of a Verb that can read a recording in place of a live job.
inline constexpr Flag from_flag{"--from", "FILE", "Read a recording in place of a live job"};
inline constexpr Flag at_flag{
    "--at", "TIME", "With --from: 03:12:45, 2026-05-01T03:12, +90s, -5m, start, hang, or end (default)"};

/// Whether a recording is named. Fails for `--at` without it, and for it beside a way to choose a live job.
Result<bool> wants_replay(const Options& options);

/// The recording that is the command's operand or the value of `--from`. Empty if there is none.
Result<std::string> recording_named(const Options& options);

/// A recording as the flags ask for it: at the time of `--at`, and with the ranks of `--ranks`. Snapshots
/// hold all that was recorded; `as_asked` prepares one for a view.
class Replay {
public:
    using SnapshotPtr = std::shared_ptr<const Snapshot>;

    /// The recording of `--from`.
    static Result<Replay> open(const Options& options);
    /// Fails if it has no sample.
    static Result<Replay> open(const std::string& path, const Options& options);

    /// The sample that `--at` chose.
    [[nodiscard]] std::size_t position() const { return position_; }
    Result<SnapshotPtr> snapshot() { return snapshot(position_); }
    /// Of a damaged sample, it gives the nearest sound one.
    Result<SnapshotPtr> snapshot(std::size_t index);

    /// The position, unless `--at` was not given and the recording ends with a hung job being killed: then
    /// the last sample before its ranks began to go.
    std::size_t position_to_judge();

    /// The samples of a window that ends there, for `judge`. The window is widened where it would
    /// hold too few, and thinned where they would not fit in memory.
    Result<std::vector<SnapshotPtr>> looks(Duration window) { return looks(window, position_to_judge()); }
    Result<std::vector<SnapshotPtr>> looks(Duration window, std::size_t last);

    /// Gives each sound sample from `first` to the position, in turn, for as long as `visit` returns true.
    using Visitor = std::function<bool(std::size_t index, const SnapshotPtr& snapshot)>;
    Result<> for_each(const Visitor& visit, std::size_t first = 0);

    /// Gives every `stride`th sample of the whole recording, counted back from the last, unless a signal
    /// stops the loop first.
    Result<> scan(EventLoop& loop, std::size_t stride,
                  const std::function<void(std::size_t, const Snapshot&)>& visit);

    /// Writes the damage found to standard error. Call it once all has been read.
    void report_damage();

    [[nodiscard]] store::Reader& reader() { return reader_; }
    /// With only the ranks of `--ranks`.
    [[nodiscard]] SnapshotPtr narrowed(SnapshotPtr snapshot) const;

private:
    Replay(store::Reader reader, RankSet ranks) : reader_(std::move(reader)), ranks_(std::move(ranks)) {}

    store::Reader reader_;
    RankSet ranks_;
    std::size_t position_ = 0;
    bool time_was_chosen_ = false;
};

}  // namespace ranktop::cli
