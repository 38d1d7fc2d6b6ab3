#pragma once

#include "view/tui/key_table.hpp"
#include "view/tui/view.hpp"

namespace ranktop::tui {

/// The keys and the marks.
Column help_page(Mode mode, int width, const Glyphs& glyphs);

/// The wait graph, and all that `why` prints. Without a verdict, which may be null, it says `otherwise`.
Column why_page(const Verdict* verdict, std::string_view otherwise, int width, const Glyphs& glyphs);

/// All that the screen may have cut short: the job, its problems, the group of `rank` and the frame of
/// `row`, which may be null.
Column info_page(const Scene& scene, int rank, const Row* row, int width, const Glyphs& glyphs);

}  // namespace ranktop::tui
