#pragma once

#include "cli/command.hpp"
#include "view/tui/screen.hpp"

namespace ranktop::cli {

inline constexpr Flag no_verdict_flag{"--no-verdict", "", "Show stacks only, without a verdict"};

/// How the screen opens, for a live job and for a recording.
inline tui::Screen::Settings screen_settings(const Options& options) {
    return {.threads = options.threads,
            .details = options.details,
            .refresh = options.refresh,
            .extras = options.extras,
            .verdict = !options.typed.has(no_verdict_flag.name)};
}

/// The screen with a timeline, for the recording of `--from`. It needs a terminal.
Result<int> run_review(EventLoop& loop, const Options& options);

}  // namespace ranktop::cli
