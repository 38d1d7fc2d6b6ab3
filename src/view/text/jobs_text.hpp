#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "view/text/line.hpp"
#include "view/text/text_style.hpp"

namespace ranktop {

/// What `jobs` prints: a table with a line for each job. Empty when there are none.
std::string jobs_text(std::span<const Job> jobs, const TextStyle& style);

/// That table: its heading, then the jobs in order. Hosts and commands are shortened to suit `width`.
std::vector<Line> jobs_table(std::span<const Job> jobs, int width, const Glyphs& glyphs);

}  // namespace ranktop
