#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ranktop {

/// A command line as one would type it into sh, with quotes where they are needed.
std::string quote_command(std::span<const std::string> words);

/// Splits at spaces, honouring quotes and backslashes as sh does. Nothing is expanded.
Result<std::vector<std::string>> split_command(std::string_view line);

}  // namespace ranktop
