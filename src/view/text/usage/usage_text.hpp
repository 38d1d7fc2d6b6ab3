#pragma once

#include <optional>
#include <string>

#include "analysis/resources/command_end.hpp"
#include "analysis/resources/usage_run.hpp"
#include "view/text/line.hpp"

namespace ranktop {

/// What `monitor` prints at its end: averages and peaks, each rank's share, and the GPUs.
std::string usage_text(const UsageRun& run, const std::optional<CommandEnd>& command, const TextStyle& style);

/// The time that has passed, and the figures that are known.
Line live_usage_line(const Figures& total, Duration elapsed, std::optional<Duration> length,
                     const Glyphs& glyphs);

/// `done` is from 0 to 1.
Line progress_bar(double done, int width, bool unicode);

}  // namespace ranktop
