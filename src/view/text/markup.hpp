#pragma once

#include <string>
#include <string_view>

namespace ranktop {

/// Untrusted text for an element or a quoted attribute of HTML or SVG: one printable line that stays text.
std::string escape_markup(std::string_view text);

}  // namespace ranktop
