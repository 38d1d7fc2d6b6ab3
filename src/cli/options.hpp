#pragma once

#include <expected>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "fleet/selection.hpp"
#include "model/rank_set.hpp"

namespace ranktop::cli {

enum ExitCode : int { exit_done = 0, exit_failed = 1, exit_bad_usage = 2 };

enum class Format { text, json };

struct Options {
    enum class Verb { live, once, jobs, run, demo };

    Verb verb = Verb::live;
    fleet::Selection selection;
    RankSet ranks;
    std::vector<std::string> rsh;
    std::vector<std::string> command;  ///< What `run` starts.
    Format format = Format::text;
    Duration timeout = std::chrono::seconds(10);
    Duration refresh = std::chrono::seconds(1);
    int repeat = 1;
    bool threads = false;
    bool details = false;
    bool may_stop = true;
    bool sudo = false;
    Extras extras;
};

/// Reads the command line and the files that it names. Where there is nothing more to do, because it asked
/// for help or is wrong, that has been printed and the result is the exit code.
std::expected<Options, ExitCode> parse_command_line(int count, const char* const* arguments);

}  // namespace ranktop::cli
