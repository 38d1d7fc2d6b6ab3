#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/resources/figures.hpp"
#include "view/text/glyphs.hpp"

namespace ranktop::tui {

/// The last values as bars, in exactly `width` cells and with the newest at the right. An unknown one is
/// blank. Memory is drawn from its lowest value up, so that its drift shows, and all else from zero.
std::string sparkline(Metric metric, std::span<const std::optional<double>> values, int width,
                      const Glyphs& glyphs);

}  // namespace ranktop::tui
