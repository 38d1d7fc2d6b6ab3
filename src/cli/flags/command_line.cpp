#include "cli/flags/command_line.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "cli/embedded.hpp"
#include "cli/flags/help.hpp"
#include "cli/flags/operands.hpp"
#include "cli/flags/shared_flags.hpp"
#include "cli/flags/spelling.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

using Words = std::vector<std::string>;

bool is_flag(std::string_view word) {
    return word.size() > 1 && word.starts_with('-');
}

bool has(const Words& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

/// Moves out the command that is to be started. Straight after a verb that needs one, it may go without the
/// dashes.
Words take_command(Words& words) {
    const auto* verb = words.size() > 1 && !is_flag(words[1]) ? find_verb(words[0]) : nullptr;
    const bool without_dashes = verb != nullptr && verb->operands == Operands::command;
    const auto end = without_dashes ? words.begin() + 1 : std::ranges::find(words, "--");
    Words command(without_dashes || end == words.end() ? end : end + 1, words.end());
    words.erase(end, words.end());
    return command;
}

bool takes_value(std::string_view word) {
    if (word.contains('=')) return false;
    static const auto program_flags = flags_of(verbs().front());
    if (const auto* flag = find_flag(program_flags, word)) return !flag->value.empty();
    return std::ranges::any_of(verbs(), [&](const Verb& verb) {
        const auto flag = std::ranges::find(verb.flags, word, &Flag::name);
        return flag != verb.flags.end() && !flag->value.empty();
    });
}

/// Moves out the verb, which is the first word that is neither a flag nor a flag's value.
const Verb& take_verb(Words& words) {
    std::size_t at = 0;
    while (at < words.size() && is_flag(words[at])) at += takes_value(words[at]) ? 2 : 1;
    const auto* verb = at < words.size() ? find_verb(words[at]) : nullptr;
    if (verb == nullptr) return verbs().front();
    words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
    return *verb;
}

/// The text to print in place of running anything, or none.
Result<std::string> answer_about(const Verb& verb, const Words& words) {
    const bool is_alone = verb.name.empty() && !words.empty();
    const auto style = [] { return detect_text_style(STDOUT_FILENO); };
    if (is_alone && words[0] == "help" && words.size() > 1 && !is_flag(words[1]) && words[1] != "help") {
        if (const auto* subject = find_verb(words[1])) return help_text(*subject, style());
        return bad_usage(fmt::format("there is no command '{}'", words[1]), advice_on_command(words[1]));
    }
    if (is_alone && (words[0] == "help" || words[0] == "-h")) return overview_text(style());
    if (has(words, "--help") || has(words, "-h") || words == Words{"help"}) return help_text(verb, style());
    if (has(words, "--version") || has(words, "-V") ||
        (is_alone && (words[0] == "version" || words[0] == "-v")))
        return std::string("ranktop " RANKTOP_VERSION "\n");
    return std::string();
}

/// Reads the flag that `words` begins with, and gives the words after it and its values.
Result<std::span<const std::string>> read_flag(const Verb& verb, std::span<const VerbFlag> flags,
                                               std::span<const std::string> words, Arguments& typed) {
    const auto& word = words.front();
    words = words.subspan(1);
    if (word == "--json") {
        typed.add("--format", "json");
        return words;
    }
    const auto equals = word.find('=');
    const auto name = word.substr(0, equals);
    const auto* flag = find_flag(flags, name);
    if (flag == nullptr)
        return bad_usage(fmt::format("'{}' has no option {}", full_name(verb), name),
                         advice_on_flag(verb, name));
    if (flag->value.empty()) {
        if (equals != std::string::npos) return bad_usage(name + " takes no value", "write it alone");
        typed.add(flag->name, "");
        return words;
    }
    if (equals != std::string::npos) {
        typed.add(flag->name, word.substr(equals + 1));
    } else if (words.empty() || words.front().starts_with("--")) {
        return bad_usage(name + " needs a value", fmt::format("{} {}: {}", name, flag->value, flag->help));
    } else {
        typed.add(flag->name, words.front());
        words = words.subspan(1);
    }
    for (; flag->value.ends_with("...") && !words.empty() && !is_flag(words.front());
         words = words.subspan(1))
        typed.add(flag->name, words.front());
    return words;
}

Result<> read_words(const Verb& verb, std::span<const std::string> words, Options& options) {
    const auto flags = flags_of(verb);
    while (!words.empty()) {
        if (is_flag(words.front())) {
            RANKTOP_LET(rest, read_flag(verb, flags, words, options.typed));
            words = rest;
        } else {
            RANKTOP_TRY(take_operand(verb, flags, words.front(), options));
            words = words.subspan(1);
        }
    }
    return {};
}

Result<> check_command(const Verb& verb, const Words& command) {
    if (verb.operands == Operands::command && command.empty())
        return bad_usage(fmt::format("'{}' takes a command after --", verb.name),
                         fmt::format("write it like: {} -- python train.py", full_name(verb)));
    if (verb.operands < Operands::command && !command.empty())
        return bad_usage(fmt::format("'{}' takes no command after --", full_name(verb)),
                         "start the job as usual, and run ranktop beside it; or use 'watch' or 'monitor'");
    return {};
}

}  // namespace

Result<Invocation> parse_command_line(std::span<const char* const> words) {
    Words given(words.begin() + (words.empty() ? 0 : 1), words.end());
    Options options{.command = take_command(given)};
    const auto& verb = take_verb(given);
    RANKTOP_LET(answer, answer_about(verb, given));
    if (!answer.empty()) {
        RANKTOP_TRY(print(answer));
        return Invocation{};
    }
    RANKTOP_TRY(read_words(verb, given, options));
    if (options.typed.has("--licenses")) {
        RANKTOP_TRY(print(license_notices()));
        return Invocation{};
    }
    RANKTOP_TRY(check_command(verb, options.command));
    if (verb.rewrite != nullptr) verb.rewrite(options.typed);
    RANKTOP_TRY(apply_shared_flags(verb, options));
    return Invocation{&verb, std::move(options)};
}

}  // namespace ranktop::cli
