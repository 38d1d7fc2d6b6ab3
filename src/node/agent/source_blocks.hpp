#pragma once

#include <span>
#include <string_view>

#include "model/snapshot.hpp"

namespace ranktop::agent {

/// The line at `index` with what surrounds it, as far as indentation tells.
SourceLine line_in_context(std::span<const std::string_view> lines, std::size_t index);

}  // namespace ranktop::agent
