#pragma once

#include "analysis/variables.hpp"
#include "view/text/line.hpp"

namespace ranktop {

/// `lr = 0.1`, `step = 1041 on 0-6, 1040 on 7`, or `loss = 0.21 to 0.93, all differ`. No list of ranks is
/// wider than `label_width`.
Line variable_line(const Spread& spread, int label_width, const Glyphs& glyphs);

}  // namespace ranktop
