// The only file that includes CLI11, which is slow to compile.
#include "cli/flags/command_line.hpp"

#include <CLI/CLI.hpp>

#include "base/text.hpp"
#include "cli/embedded.hpp"
#include "cli/flags/shared_flags.hpp"
#include "cli/flags/verb_flags.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

constexpr const char* choice_heading = "Choosing a job";

void declare(CLI::App& app, const VerbFlag& flag, Arguments& typed) {
    const auto keep = [&typed, name = flag.name](const CLI::results_t& values) {
        for (const auto& value : values) typed.add(name, value);
        return true;
    };
    auto* option = flag.value.empty() ? app.add_flag_callback(
                                            flag.name, [keep] { keep({""}); }, flag.help)
                                      : app.add_option(flag.name, keep, flag.help)
                                            ->type_name(flag.value)
                                            ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
                                            ->allow_extra_args(flag.value.ends_with("..."));
    if (flag.chooses_job) option->group(choice_heading);
}

void declare(CLI::App& app, const Verb& verb, Options& options) {
    app.footer(std::string(verb.examples));
    for (const auto& flag : flags_of(verb)) declare(app, flag, options.typed);
    app.set_version_flag("--version", "ranktop " RANKTOP_VERSION, "Print the version and exit");
    if (verb.operands == Operands::files) app.add_option("FILE", options.files)->type_name("");
}

/// Moves the command that is to be started out of CLI11's sight. Straight after a verb that needs one, it
/// may go without the dashes.
std::span<const char* const> take_command(std::span<const char* const> words,
                                          std::vector<std::string>& command) {
    const bool without_dashes =
        words.size() > 2 && words[2][0] != '-' && std::ranges::any_of(verbs(), [&](const Verb& verb) {
            return verb.name == words[1] && verb.operands == Operands::command;
        });
    const auto end = without_dashes ? words.begin() + 2 : std::ranges::find(words, std::string_view("--"));
    if (end != words.end()) command.assign(without_dashes ? end : end + 1, words.end());
    return {words.begin(), end};
}

Result<> check_command(const Verb& verb, const std::vector<std::string>& command) {
    const std::string name(verb.name.empty() ? "ranktop" : verb.name);
    if (verb.operands == Operands::command && command.empty())
        return bad_usage("'" + name + "' takes a command after --",
                         "write it like: ranktop " + name + " -- python train.py");
    if (verb.operands < Operands::command && !command.empty())
        return bad_usage("'" + name + "' takes no command after --", "see 'ranktop --help'");
    return {};
}

}  // namespace

Result<Invocation> parse_command_line(std::span<const char* const> words) {
    Invocation invocation{.verb = &verbs().front()};
    auto& options = invocation.options;
    words = take_command(words, options.command);

    CLI::App app(std::string(invocation.verb->help), "ranktop");
    app.require_subcommand(0, 1);
    for (const auto& verb : std::span(verbs()).subspan(1)) {
        auto* command = app.add_subcommand(std::string(verb.name), std::string(verb.help))
                            ->group("Commands")
                            ->callback([&] { invocation.verb = &verb; });
        // Declaring the flags of all would take longer than some commands do.
        if (std::ranges::find(words, verb.name) != words.end()) declare(*command, verb, options);
    }
    // These may also stand before a command.
    declare(app, verbs().front(), options);

    try {
        app.parse(static_cast<int>(words.size()), words.data());
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() != 0) return bad_usage(error.what(), "see 'ranktop --help'");
        app.exit(error);
        return Invocation{};
    }
    if (options.typed.has("--licenses")) {
        RANKTOP_TRY(print(license_notices()));
        return Invocation{};
    }
    RANKTOP_TRY(check_command(*invocation.verb, options.command));
    if (invocation.verb->rewrite != nullptr) invocation.verb->rewrite(options.typed);
    RANKTOP_TRY(apply_shared_flags(*invocation.verb, options));
    return invocation;
}

}  // namespace ranktop::cli
