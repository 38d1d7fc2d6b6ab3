#pragma once

#include <string>
#include <vector>

#include "model/verdict.hpp"
#include "view/text/line.hpp"

namespace ranktop {

Ink ink_of(Verdict::Kind kind);

/// `HUNG (likely): nothing advanced in 3 s; rank 2 (node02, pid 4121) holds up 63 ranks.`
Line verdict_headline(const Verdict& verdict);

/// The headline, each finding with its line of source, the evidence and the next step, wrapped to `width`.
std::vector<Line> verdict_lines(const Verdict& verdict, int width, const Glyphs& glyphs);

std::string verdict_text(const Verdict& verdict, const TextStyle& style);

}  // namespace ranktop
