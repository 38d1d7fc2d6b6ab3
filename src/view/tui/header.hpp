#pragma once

#include <string_view>
#include <vector>

#include "model/snapshot.hpp"
#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {

/// The program's name, a heading, and `status` at the right edge.
Line title_line(std::string_view heading, const Line& status, int width, const Glyphs& glyphs);

/// How old the snapshot is, as a warning if it is overdue, and whether the job has ended.
Line age_line(const Snapshot& snapshot, Duration age, Duration refresh, const Glyphs& glyphs);

/// How long from now `age_line` stays as it is.
Duration age_line_lifetime(Duration age);

/// The snapshot's problems, wrapped. If they need more than `most` lines, the last says where the rest is.
std::vector<Line> problem_lines(const Snapshot& snapshot, int width, int most, const Glyphs& glyphs);

}  // namespace ranktop::tui
