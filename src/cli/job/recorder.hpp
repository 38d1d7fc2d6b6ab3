#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "analysis/timeline/tracker.hpp"
#include "store/writer.hpp"

namespace ranktop::cli {

/// What to read of a job that is being recorded: `asked`, and all that verdicts and plots need.
Extras extras_to_record(Extras asked);

/// Writes a job's snapshots to a recording, with their timeline.
class Recorder {
public:
    /// `first` says which job it is, and is not appended. If `path` is empty or a folder, the file is named
    /// after the job: `ranktop-ID.jsonl.zst`. A recording of this job is continued; nothing is overwritten.
    static Result<Recorder> open(const std::string& path, const Snapshot& first,
                                 std::optional<Duration> keep = {});

    /// The sample is in the file when this returns. A snapshot that has `ended` notes the job's end.
    Result<> append(const std::shared_ptr<const Snapshot>& snapshot);

    /// The destructor does this too, but cannot say if it fails.
    Result<> close() { return writer_.close(); }

    std::optional<Error> take_warning() { return writer_.take_warning(); }

    [[nodiscard]] const store::Writer& file() const { return writer_; }
    /// How many it has appended.
    [[nodiscard]] std::size_t samples() const { return samples_; }
    /// Of the last sample.
    [[nodiscard]] const Moment& moment() const { return moment_; }

private:
    explicit Recorder(store::Writer writer) : writer_(std::move(writer)) {}

    store::Writer writer_;
    MomentTracker tracker_;
    Moment moment_;
    std::size_t samples_ = 0;
};

/// `ranktop-ID`, in characters that need no quoting: the start of the name of a file about this job.
std::string file_stem_of(const Job& job);

}  // namespace ranktop::cli
