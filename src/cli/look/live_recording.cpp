#include "cli/look/live_recording.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/shell.hpp"
#include "base/unicode.hpp"
#include "cli/output.hpp"
#include "view/text/phrases.hpp"
#include "view/tui/screen.hpp"

namespace ranktop::cli {

void LiveRecording::follow(const std::shared_ptr<const Snapshot>& snapshot, bool wanted,
                           tui::Screen& screen) {
    if (!wanted && !recorder_) return;
    auto outcome = wanted && (recorder_ || !snapshot->ended) ? append(snapshot, screen) : Result<>();
    if (wanted && outcome && !snapshot->ended) {
        screen.set_recorded(recorder_->file().bytes());
        return;
    }
    if (recorder_) {
        screen.set_notice(fmt::format("recorded {} to {}", amount(recorder_->samples(), "sample"),
                                      recorder_->file().path()));
    }
    if (auto closed = close(); outcome) outcome = std::move(closed);
    if (!outcome) problems_.push_back({"not recording: " + outcome.error().cause, outcome.error().remedy});
    screen.set_recorded({});
    if (wanted) screen.refuse_recording();
}

Result<> LiveRecording::append(const std::shared_ptr<const Snapshot>& snapshot, tui::Screen& screen) {
    if (!recorder_) {
        problems_.clear();
        RANKTOP_LET(opened, Recorder::open(path_, *snapshot));
        const auto& path = recorder_.emplace(std::move(opened)).file().path();
        if (std::ranges::count(written_, path) == 0) written_.push_back(path);
        screen.set_notice("recording to " + path + "; r stops");
    }
    RANKTOP_TRY(recorder_->append(snapshot));
    if (auto warning = recorder_->take_warning()) problems_ = {std::move(*warning)};
    return {};
}

Result<> LiveRecording::close() {
    auto closed = recorder_ ? recorder_->close() : Result<>();
    recorder_.reset();
    return closed;
}

Result<> LiveRecording::finish() {
    RANKTOP_TRY(close());
    for (const auto& path : written_)
        RANKTOP_TRY(
            print("See the recording with: ranktop review " + printable(quote_command({&path, 1})) + '\n'));
    return {};
}

}  // namespace ranktop::cli
