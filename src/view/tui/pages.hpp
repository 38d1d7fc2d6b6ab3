#pragma once

#include "view/tui/view.hpp"

namespace ranktop::tui {

/// The keys and the marks.
Column help_page(int width, const Glyphs& glyphs);

/// All that the screen may have cut short: the job, its problems, the group of `rank` and the frame of
/// `row`, which may be null.
Column info_page(const Scene& scene, int rank, const Row* row, int width, const Glyphs& glyphs);

}  // namespace ranktop::tui
