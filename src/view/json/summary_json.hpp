#pragma once

#include <string>

#include "analysis/timeline/summary.hpp"

namespace ranktop {

/// What `summarize --format json` prints: one line, with its newline.
std::string summary_json(const Summary& summary);

}  // namespace ranktop
