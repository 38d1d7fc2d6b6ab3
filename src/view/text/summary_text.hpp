#pragma once

#include <string>

#include "analysis/timeline/summary.hpp"
#include "view/text/text_style.hpp"

namespace ranktop {

/// What `summarize` prints. Each list has at most `top` entries.
std::string summary_text(const Summary& summary, std::size_t top, const TextStyle& style);

}  // namespace ranktop
