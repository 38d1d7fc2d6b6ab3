#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace ranktop::cli {

/// ranktop(1), in the macros of man(7).
std::string manual_page(std::span<const Verb> verbs);

}  // namespace ranktop::cli
