#pragma once

#include <string>
#include <string_view>

#include "view/text/glyphs.hpp"

namespace ranktop {

/// A demangled name for `width` cells. For as long as it is too wide, it loses its result, parameters and
/// template arguments, and then its outer scopes one by one. The function's own name is never cut.
std::string short_native_name(std::string_view name, int width, const Glyphs& glyphs);

}  // namespace ranktop
