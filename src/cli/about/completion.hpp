#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"

// Scripts with which shells complete commands, flags and values. They never run ranktop, nor ask another
// host.
namespace ranktop::cli {

std::string bash_completion(std::span<const Verb> verbs);
std::string zsh_completion(std::span<const Verb> verbs);
std::string fish_completion(std::span<const Verb> verbs);

/// What a shell can offer in one place.
enum class Offer { nothing, words, files, folders, processes, hosts, users, programs };

struct CompletedFlag {
    std::string name;
    std::string help;
    std::string value;  ///< Empty for a switch.
    Offer offer = Offer::nothing;
    std::string words;  ///< For `Offer::words`, with spaces between.
};

/// A command's flags, `--help` and `--version` included. What they offer follows from the names of their
/// values.
std::vector<CompletedFlag> completed_flags(const Verb& verb);

/// The words of which a command takes one as its operand, with spaces between. Empty if it takes none.
std::string operand_words(const Verb& verb);

/// The flags with a value that may stand before a command, whose value must not be taken for one.
std::vector<std::string> leading_flags_with_values(std::span<const Verb> verbs);

}  // namespace ranktop::cli
