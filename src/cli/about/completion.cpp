#include "cli/about/completion.hpp"

#include "base/text.hpp"
#include "cli/flags/verb_flags.hpp"

namespace ranktop::cli {
namespace {

Offer offer_for(const VerbFlag& flag) {
    const auto& value = flag.value;
    if (value.contains('|') || flag.name == "--format") return Offer::words;
    if (value.starts_with("FILE") || value == "EXE" || value == "PATH") return Offer::files;
    if (value == "FOLDER" || value == "DIR") return Offer::folders;
    if (value == "PID") return Offer::processes;
    if (value == "COMMAND") return Offer::programs;
    if (value == "USER" || flag.name == "--user") return Offer::users;
    return flag.name == "--hosts" ? Offer::hosts : Offer::nothing;
}

std::string words_of(const VerbFlag& flag) {
    return join(split(flag.value, '|'), " ");
}

}  // namespace

std::vector<CompletedFlag> completed_flags(const Verb& verb) {
    std::vector<CompletedFlag> flags;
    for (const auto& flag : flags_of(verb)) {
        if (!flag.is_operand())
            flags.emplace_back(flag.name, flag.help, flag.value, offer_for(flag), words_of(flag));
    }
    flags.emplace_back("--help", "Print help and exit");
    flags.emplace_back("--version", "Print the version and exit");
    return flags;
}

std::string operand_words(const Verb& verb) {
    for (const auto& flag : flags_of(verb)) {
        if (flag.is_operand()) return words_of(flag);
    }
    return "";
}

std::vector<std::string> leading_flags_with_values(std::span<const Verb> verbs) {
    std::vector<std::string> names;
    for (const auto& flag : flags_of(verbs.front())) {
        if (!flag.value.empty()) names.push_back(flag.name);
    }
    return names;
}

}  // namespace ranktop::cli
