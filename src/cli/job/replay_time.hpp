#pragma once

#include <cstddef>
#include <string_view>

#include "analysis/timeline/moments.hpp"
#include "base/error.hpp"

namespace ranktop::cli {

/// The sample that the value of `--at` means: the last one at or before that time. There must be a sample.
Result<std::size_t> sample_at(Moments moments, std::string_view typed);

}  // namespace ranktop::cli
