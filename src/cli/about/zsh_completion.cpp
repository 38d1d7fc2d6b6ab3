#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/about/completion.hpp"

namespace ranktop::cli {
namespace {

constexpr std::string_view start = R"sh(#compdef ranktop
# zsh completion for ranktop, from 'ranktop completions zsh'.

# Completes the command that follows --, if one does.
_ranktop_after_dashes() {
    local dashes=${words[(i)--]}
    ((dashes < CURRENT)) || return 1
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return 0
}
)sh";

constexpr std::string_view end = R"sh(
# It may be found on fpath, or sourced.
if [[ $funcstack[1] == _ranktop ]]; then _ranktop "$@"; else compdef _ranktop ranktop; fi
)sh";

/// For a place between single quotes, in which `special` characters need a backslash.
std::string escaped(std::string_view text, std::string_view special) {
    std::string result;
    for (const char character : text) {
        if (special.contains(character)) result += '\\';
        result += character == '\'' ? "'\\''" : std::string(1, character);
    }
    return result;
}

std::string action_of(const CompletedFlag& flag) {
    switch (flag.offer) {
        case Offer::words: return "(" + flag.words + ")";
        case Offer::files: return "_files";
        case Offer::folders: return "_files -/";
        case Offer::processes: return "_pids";
        case Offer::hosts: return "_sequence _hosts";
        case Offer::users: return "_sequence _users";
        case Offer::programs: return "_command_names -e";
        default: return " ";
    }
}

/// Arguments for `_arguments`, each on a line that goes on. Any flag may be given again.
std::string specifications(const Verb& verb) {
    std::string text;
    for (const auto& flag : completed_flags(verb)) {
        const auto help = escaped(flag.help, "[]\\");
        text += flag.value.empty() ? fmt::format(" \\\n        '{}[{}]'", flag.name, help)
                                   : fmt::format(" \\\n        '*{}=[{}]:{}:{}'", flag.name, help,
                                                 escaped(flag.value, ":"), action_of(flag));
    }
    if (const auto words = operand_words(verb); !words.empty())
        text += fmt::format(" \\\n        '1: :({})'", words);
    if (verb.operands == Operands::files) text += " \\\n        '*:FILE:_files'";
    if (verb.operands == Operands::command) text += " \\\n        '(-)*:: : _normal'";
    return text;
}

}  // namespace

std::string zsh_completion(std::span<const Verb> verbs) {
    std::string script(start);
    std::string commands;
    for (const auto& verb : verbs.subspan(1)) {
        script +=
            fmt::format("\n_ranktop_verb_{}() {{\n{}    _arguments{}\n}}\n", verb.name,
                        verb.operands >= Operands::command ? "    _ranktop_after_dashes && return\n" : "",
                        specifications(verb));
        commands += fmt::format("        '{}:{}'\n", verb.name, escaped(verb.help, "\\"));
    }
    script += fmt::format(R"sh(
_ranktop() {{
    local curcontext=$curcontext state state_descr line result=1
    local -A opt_args
    local -a commands_of_ranktop=(
{}    )
    _arguments -C{} \
        '(-): :->command' '(-)*:: :->rest' && result=0
    case $state in
        command) _describe -t commands command commands_of_ranktop && result=0 ;;
        rest) (($+functions[_ranktop_verb_$words[1]])) && _ranktop_verb_$words[1] && result=0 ;;
    esac
    return result
}}
)sh",
                          commands, specifications(verbs.front()));
    return script.append(end);
}

}  // namespace ranktop::cli
