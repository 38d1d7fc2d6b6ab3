#include "cli/flags/spelling.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <optional>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::cli {
namespace {

/// Each line's words mean the same. A command that declares one of them takes the others too. The short ones
/// are those of Slurm's commands and of top.
constexpr std::array<std::string_view, 11> synonyms{
    "-o --out --output",
    "--refresh --interval",
    "--window --duration",
    "-w --hosts --host --nodelist",
    "--ranks --rank",
    "-j --job",
    "-p --pid",
    "-p --partition",
    "-u --user",
    "-q --quiet",
    "--mine --me",
};

bool are_synonyms(std::string_view declared, std::string_view typed) {
    return std::ranges::any_of(synonyms, [&](std::string_view line) {
        const auto words = split_words(line);
        return std::ranges::count(words, declared) > 0 && std::ranges::count(words, typed) > 0;
    });
}

/// What the same thing is called in other tools.
const std::map<std::string_view, std::string_view> foreign_commands{
    {"top", ""},          {"live", ""},
    {"attach", ""},       {"list", "jobs"},
    {"ls", "jobs"},       {"ps", "jobs"},
    {"dump", "once"},     {"stack", "once"},
    {"stacks", "once"},   {"snapshot", "once"},
    {"show", "once"},     {"status", "why"},
    {"hang", "why"},      {"diagnose", "why"},
    {"replay", "review"}, {"summary", "summarize"},
    {"flame", "profile"}, {"flamegraph", "profile"},
    {"gpus", "cluster"},  {"queue", "cluster"},
};

/// Letters added, dropped, changed or swapped.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> older(to.size() + 1);
    auto old = older;
    auto row = older;
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= from.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

std::string_view without_dashes(std::string_view word) {
    return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

/// The name that was most likely meant: one that is a slip away, or else one that begins like this.
std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& names) {
    const auto word = lower_case(without_dashes(typed));
    std::optional<std::string> best;
    auto least = word.size() / 3 + 1;
    for (const auto& name : names) {
        const auto distance = edit_distance(word, without_dashes(name));
        if (distance >= least) continue;
        least = distance;
        best = name;
    }
    if (best || word.size() < 3) return best;
    const auto longer =
        std::ranges::find_if(names, [&](const auto& name) { return without_dashes(name).starts_with(word); });
    return longer == names.end() ? best : *longer;
}

std::optional<std::string> nearest_command(std::string_view typed) {
    std::vector<std::string> names{"help"};
    for (const auto& verb : std::span(verbs()).subspan(1)) names.emplace_back(verb.name);
    return nearest(typed, names);
}

}  // namespace

const VerbFlag* find_flag(std::span<const VerbFlag> flags, std::string_view typed) {
    auto found = std::ranges::find(flags, typed, &VerbFlag::name);
    if (found == flags.end())
        found = std::ranges::find_if(flags, [&](const auto& flag) { return are_synonyms(flag.name, typed); });
    return found == flags.end() ? nullptr : &*found;
}

std::vector<std::string_view> synonyms_of(std::span<const VerbFlag> flags, std::string_view name) {
    std::vector<std::string_view> others;
    for (const auto line : synonyms) {
        if (!line.contains(name)) continue;
        for (const auto word : split_words(line)) {
            const auto* flag = find_flag(flags, word);
            if (word != name && flag != nullptr && flag->name == name) others.push_back(word);
        }
    }
    return others;
}

const Verb* find_verb(std::string_view name) {
    const auto found = std::ranges::find(verbs(), name, &Verb::name);
    return name.empty() || found == verbs().end() ? nullptr : &*found;
}

std::string advice_on_flag(const Verb& verb, std::string_view typed) {
    if (verb.name.empty() && find_verb(without_dashes(typed)) != nullptr)
        return fmt::format("did you mean 'ranktop {}'?", without_dashes(typed));
    const auto see_help = fmt::format("'{} --help' lists the options", full_name(verb));
    std::vector<std::string> takers;
    for (const auto& other : verbs()) {
        if (std::ranges::count(flags_of(other), typed, &VerbFlag::name) > 0)
            takers.push_back("'" + (other.name.empty() ? "ranktop" : std::string(other.name)) + "'");
    }
    if (!takers.empty() && takers.size() <= 4)
        return fmt::format("it goes with {}; {}", join(takers, ", "), see_help);
    std::vector<std::string> names{"--help", "--version"};
    for (const auto& flag : flags_of(verb)) names.push_back(flag.name);
    const auto meant = nearest(typed, names);
    return meant ? fmt::format("did you mean {}?", *meant) : see_help;
}

std::string advice_on_command(std::string_view typed) {
    if (const auto foreign = foreign_commands.find(typed); foreign != foreign_commands.end()) {
        return foreign->second.empty() ? "'ranktop' alone opens the live screen"
                                       : fmt::format("did you mean 'ranktop {}'?", foreign->second);
    }
    if (const auto meant = nearest_command(typed)) return fmt::format("did you mean 'ranktop {}'?", *meant);
    return "'ranktop help' lists the commands, and --name TEXT picks a job by what it runs";
}

std::string full_name(const Verb& verb) {
    return verb.name.empty() ? "ranktop" : fmt::format("ranktop {}", verb.name);
}

}  // namespace ranktop::cli
