#pragma once

#include <span>
#include <string>

#include "cli/flags/verb_flags.hpp"

namespace ranktop::cli {

/// Takes a word that stands without a flag: a file, a job, or a value that the command has declared.
Result<> take_operand(const Verb& verb, std::span<const VerbFlag> flags, const std::string& word,
                      Options& options);

}  // namespace ranktop::cli
