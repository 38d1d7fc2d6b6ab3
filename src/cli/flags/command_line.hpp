#pragma once

#include <span>

#include "cli/command.hpp"

namespace ranktop::cli {

struct Invocation {
    const Verb* verb = nullptr;  ///< Null if help or the version was asked for, and has been printed.
    Options options;
};

/// Reads the command line and the files that it names.
Result<Invocation> parse_command_line(std::span<const char* const> words);

}  // namespace ranktop::cli
