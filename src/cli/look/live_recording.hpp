#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/job/recorder.hpp"

namespace ranktop::tui {
class Screen;
}

namespace ranktop::cli {

/// The recording that the live screen's key starts and stops.
class LiveRecording {
public:
    /// `path` is as for Recorder.
    explicit LiveRecording(std::string path) : path_(std::move(path)) {}

    /// Starts, continues or ends it, and tells the screen. The job's end and a failure end it too.
    void follow(const std::shared_ptr<const Snapshot>& snapshot, bool wanted, tui::Screen& screen);

    /// What went wrong with it, until it is started again.
    [[nodiscard]] const std::vector<Error>& problems() const { return problems_; }

    /// For when the screen is gone: closes it, and says where the recordings are.
    Result<> finish();

private:
    Result<> append(const std::shared_ptr<const Snapshot>& snapshot, tui::Screen& screen);
    Result<> close();

    std::string path_;
    std::optional<Recorder> recorder_;
    std::vector<std::string> written_;
    std::vector<Error> problems_;
};

}  // namespace ranktop::cli
