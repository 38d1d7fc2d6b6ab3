#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/about/completion.hpp"

namespace ranktop::cli {
namespace {

// It runs on bash 4.2, with or without the bash-completion package.
constexpr std::string_view logic = R"sh(
_ranktop_offer() {
    case $1 in
        words:*) mapfile -t COMPREPLY < <(compgen -W "${1#words:}" -- "$2") ;;
        files) compopt -o default ;;
        folders) compopt -o dirnames ;;
        processes) mapfile -t COMPREPLY < <(cd /proc && compgen -d -X '*[!0-9]*' -- "$2") ;;
        hosts) mapfile -t COMPREPLY < <(compgen -A hostname -- "$2") ;;
        users) mapfile -t COMPREPLY < <(compgen -u -- "$2") ;;
        programs) compopt -o default && mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
    esac
}

# Completes the command that starts at word $1.
_ranktop_command() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _ranktop_offer programs "${COMP_WORDS[COMP_CWORD]}"
    else
        compopt -o default
    fi
}

_ranktop() {
    local current=$2 command='' flag='' operands word i
    local -a flags
    local -A values
    COMPREPLY=()
    _ranktop_describe ''
    # `flag` is the one whose value comes next. Bash makes three words of --flag=value.
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            continue
        elif [[ $flag ]]; then
            flag=''
        elif [[ $word == -- ]]; then
            [[ $operands != *command ]] || _ranktop_command $((i + 1))
            return 0
        elif [[ $word == -* ]]; then
            [[ ! ${values[$word]-} ]] || flag=$word
        elif [[ ! $command ]] && _ranktop_describe "$word"; then
            command=$word
        elif [[ $operands == command ]]; then
            _ranktop_command $i
            return 0
        fi
    done
    if [[ $flag ]]; then
        _ranktop_offer "${values[$flag]}" "$current"
    elif [[ $current == -* ]]; then
        _ranktop_offer "words:${flags[*]}" "$current"
    elif [[ $operands == command ]]; then
        _ranktop_command "$COMP_CWORD"
    elif [[ $operands == files || $operands == words:* ]]; then
        _ranktop_offer "$operands" "$current"
    else
        _ranktop_offer "words:${flags[*]}" "$current"
    fi
    return 0
}

complete -F _ranktop ranktop
)sh";

std::string name_of(const CompletedFlag& flag) {
    switch (flag.offer) {
        case Offer::words: return "'words:" + flag.words + "'";
        case Offer::files: return "files";
        case Offer::folders: return "folders";
        case Offer::processes: return "processes";
        case Offer::hosts: return "hosts";
        case Offer::users: return "users";
        case Offer::programs: return "programs";
        default: return "nothing";
    }
}

std::string operands_of(const Verb& verb, std::span<const Verb> verbs) {
    if (verb.name.empty()) {
        std::vector<std::string_view> names;
        for (const auto& other : verbs.subspan(1)) names.push_back(other.name);
        return "words:" + join(names, " ");
    }
    if (const auto words = operand_words(verb); !words.empty()) return "words:" + words;
    switch (verb.operands) {
        case Operands::files: return "files";
        case Operands::command: return "command";
        case Operands::optional_command: return "optional_command";
        default: return "none";
    }
}

}  // namespace

std::string bash_completion(std::span<const Verb> verbs) {
    std::string script =
        "# bash completion for ranktop, from 'ranktop completions bash'.\n\n"
        "# Sets operands, flags and values for the command $1.\n"
        "_ranktop_describe() {\n    case $1 in\n";
    for (const auto& verb : verbs) {
        std::vector<std::string> names;
        std::vector<std::string> values;
        for (const auto& flag : completed_flags(verb)) {
            names.push_back(flag.name);
            if (!flag.value.empty()) values.push_back(fmt::format("[{}]={}", flag.name, name_of(flag)));
        }
        script += fmt::format(
            "        '{}')\n            operands='{}'\n            flags=({})\n            values=({})\n"
            "            ;;\n",
            verb.name, operands_of(verb, verbs), join(names, " "), join(values, " "));
    }
    return script.append("        *) return 1 ;;\n    esac\n}\n").append(logic);
}

}  // namespace ranktop::cli
