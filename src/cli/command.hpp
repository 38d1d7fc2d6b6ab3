#pragma once

#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "cli/flags/options.hpp"

namespace ranktop::cli {

enum ExitCode : int { exit_done = 0, exit_failed = 1, exit_bad_usage = 2, exit_finding = 3 };

struct Flag {
    std::string_view name;   ///< With its dashes.
    std::string_view value;  ///< What the help calls its value. Empty for a switch; `FILE...` takes several.
    std::string_view help;
};

/// Sets of flags that several commands take, and that end up in Options.
enum class Shared {
    choice,  ///< `--job`, `--pid`, `--hosts` and the other ways to choose a job, `--rsh`, `--sudo`.
    ranks,   ///< `--ranks`, `--no-stop`.
    stacks,  ///< `--refresh`, `--threads`, `--native`, `--locals` and the like.
};

enum class Operands { none, files, command, optional_command };

/// One command of the program. All take `--format`, `--timeout`, `--help` and `--version`.
struct Verb {
    std::string_view name;
    std::string_view help;
    std::string_view examples;
    std::vector<Shared> shared;
    std::vector<Flag> flags;  ///< One with the name of a shared flag gives that its own help.
    std::vector<std::string_view> formats{"text", "json"};
    Operands operands = Operands::none;

    /// Changes what was typed before the shared flags are read.
    void (*rewrite)(Arguments& typed) = nullptr;

    /// Gives the exit code. SIGINT, SIGTERM and SIGHUP stop the loop; it should then return soon.
    Result<int> (*run)(EventLoop& loop, const Options& options) = nullptr;
    /// Whether such a signal is an ordinary way to end it, after which its own exit code holds.
    bool ends_by_signal = false;

    /// In place of `run`, for a command that becomes another program and so must leave signals and
    /// descriptors as they are.
    Result<int> (*become)(const Options& options) = nullptr;
};

/// In the order of the help. The first has no name: it is the program without a command.
const std::vector<Verb>& verbs();

/// Gives the exit code for the outcome of a command that has no findings.
inline Result<int> done(const Result<>& outcome) {
    if (!outcome) return std::unexpected(outcome.error());
    return exit_done;
}

}  // namespace ranktop::cli
