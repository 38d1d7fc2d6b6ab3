#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/about/completion.hpp"

namespace ranktop::cli {
namespace {

constexpr std::string_view logic = R"sh(# fish completion for ranktop, from 'ranktop completions fish'.

# Prints the command on the line, or "none". After --, it adds the dashes.
function __ranktop_command
    set -l command none
    set -l is_value 0
    for word in (commandline -opc)[2..-1]
        if test "$word" = --
            set command $command--
            break
        else if test $is_value = 1
            set is_value 0
        else if contains -- $word {}
            set is_value 1
        else if test $command = none; and not string match -q -- '-*' $word
            set command $word
        end
    end
    echo $command
end

function __ranktop_is
    test (__ranktop_command) = $argv[1]
end

# Completes the command that follows --, or else the second word.
function __ranktop_started_command
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words; or echo 2)
    set -e words[1..$dashes]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct) | string collect --allow-empty)
end

complete -c ranktop -f
)sh";

std::string in_quotes(std::string_view text) {
    std::string result = "'";
    for (const char character : text) {
        if (character == '\'' || character == '\\') result += '\\';
        result += character;
    }
    return result + '\'';
}

std::string options_for(const CompletedFlag& flag) {
    if (flag.value.empty()) return "";
    switch (flag.offer) {
        case Offer::words: return " -xa " + in_quotes(flag.words);
        case Offer::files: return " -rF";
        case Offer::folders: return " -xa '(__fish_complete_directories)'";
        case Offer::processes: return " -xa '(__fish_complete_pids)'";
        case Offer::hosts: return " -xa '(__fish_print_hostnames)'";
        case Offer::users: return " -xa '(__fish_complete_users)'";
        case Offer::programs: return " -xa '(__fish_complete_command)'";
        default: return " -x";
    }
}

std::string rule_for(std::string_view command, std::string_view options) {
    return fmt::format("complete -c ranktop -n '__ranktop_is {}' {}\n", command, options);
}

}  // namespace

std::string fish_completion(std::span<const Verb> verbs) {
    auto script = fmt::format(fmt::runtime(logic), join(leading_flags_with_values(verbs), " "));
    for (const auto& verb : verbs) {
        const std::string name(verb.name.empty() ? "none" : verb.name);
        script += '\n';
        if (!verb.name.empty())
            script += rule_for("none", fmt::format("-a {} -d {}", name, in_quotes(verb.help)));
        for (const auto& flag : completed_flags(verb))
            script += rule_for(name, fmt::format("-l {}{} -d {}", flag.name.substr(2), options_for(flag),
                                                 in_quotes(flag.help)));
        constexpr std::string_view started = "-a '(__ranktop_started_command)'";
        if (const auto words = operand_words(verb); !words.empty())
            script += rule_for(name, "-a " + in_quotes(words));
        if (verb.operands == Operands::files) script += rule_for(name, "-F");
        if (verb.operands == Operands::command) script += rule_for(name, started);
        if (verb.operands >= Operands::command) script += rule_for(name + "--", started);
    }
    return script;
}

}  // namespace ranktop::cli
