#pragma once

#include <vector>

#include "model/verdict.hpp"
#include "view/text/line.hpp"

namespace ranktop::tui {

/// Who waits for whom, from the top down. An arrow to the next finding goes straight down, and any other
/// round the left, so that a cycle is a closed loop. Empty if no finding waits for another.
std::vector<Line> wait_graph(const Verdict& verdict, int width, const Glyphs& glyphs);

}  // namespace ranktop::tui
