#include "cli/flags/verb_flags.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/flags/shared_flags.hpp"
#include "cli/flags/spelling.hpp"

namespace ranktop::cli {

std::vector<VerbFlag> flags_of(const Verb& verb) {
    std::vector<VerbFlag> flags;
    // A flag that the command has declared itself keeps that help.
    const auto add = [&](const Flag& flag) -> VerbFlag& {
        const auto known = std::ranges::find(flags, flag.name, &VerbFlag::name);
        if (known != flags.end()) return *known;
        return flags.emplace_back(std::string(flag.name), std::string(flag.value), std::string(flag.help));
    };
    for (const auto& flag : verb.flags) add(flag);
    for (const auto set : verb.shared) {
        for (const auto& flag : flags_of(set)) add(flag).chooses_job = set == Shared::choice;
    }
    add({"--format", join(verb.formats, "|"),
         "The form of the result (default " + std::string(verb.formats.front()) + ")"});
    add({"--timeout", "SECONDS", "The longest wait for hosts and Slurm (default 10)"});
    if (verb.name.empty())
        add({"--licenses", "", "Print the licences of ranktop and of the libraries in it"});
    for (auto& flag : flags) {
        const auto others = synonyms_of(flags, flag.name);
        if (flag.name == "--format" && flag.value.contains("json")) flag.help += "; --json is short for JSON";
        if (!others.empty()) flag.help += "; also " + join(others, ", ");
    }
    return flags;
}

}  // namespace ranktop::cli
