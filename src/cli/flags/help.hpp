#pragma once

#include <string>

#include "cli/command.hpp"
#include "view/text/text_style.hpp"

namespace ranktop::cli {

/// The commands by purpose, and where to start.
std::string overview_text(const TextStyle& style);

/// A command's usage, options and examples. The program's own also lists the commands.
std::string help_text(const Verb& verb, const TextStyle& style);

}  // namespace ranktop::cli
