#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"
#include "cli/flags/arguments.hpp"
#include "fleet/agent_file.hpp"
#include "fleet/selection.hpp"
#include "model/rank_set.hpp"

namespace ranktop::cli {

/// What the flags that commands share say. A command reads its own from `typed`.
struct Options {
    Arguments typed;
    std::vector<std::string> command;  ///< What stands after `--`.
    std::vector<std::string> files;    ///< What stands without a flag.

    fleet::Selection selection;
    RankSet ranks;
    std::vector<std::string> rsh;
    std::vector<fleet::AgentFile> agents;
    int fanout = 32;
    bool clush = false;
    std::string format = "text";
    Duration timeout = std::chrono::seconds(10);
    Duration refresh = std::chrono::seconds(1);
    bool threads = false;
    bool details = false;
    bool may_stop = true;
    bool sudo = false;
    Extras extras;

    [[nodiscard]] bool wants_json() const { return format == "json"; }
};

}  // namespace ranktop::cli
