#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/flags/verb_flags.hpp"

namespace ranktop::cli {

/// The flag that `typed` names among `flags`, by its own name or by a synonym. Null if there is none.
const VerbFlag* find_flag(std::span<const VerbFlag> flags, std::string_view typed);

/// The other names of one of `flags`.
std::vector<std::string_view> synonyms_of(std::span<const VerbFlag> flags, std::string_view name);

/// Null if there is none of that name.
const Verb* find_verb(std::string_view name);

/// What to try in place of a flag that `verb` does not take.
std::string advice_on_flag(const Verb& verb, std::string_view typed);

/// What to try in place of a word that is no command.
std::string advice_on_command(std::string_view typed);

/// "ranktop why", or "ranktop".
std::string full_name(const Verb& verb);

}  // namespace ranktop::cli
