#pragma once

#include <optional>
#include <string>

#include "analysis/judge.hpp"
#include "cli/job/session.hpp"

namespace ranktop::cli {

/// What `watch` does about a hang.
struct Alarm {
    std::string folder;   ///< For the report.
    std::string command;  ///< For the shell. Empty for none.
    std::optional<int> child;

    /// Fails for a folder that cannot be written to.
    static Result<Alarm> from(const Arguments& typed);

    /// Prints the verdict, saves the report and runs the command. A step that fails is reported, and the rest
    /// still happen.
    void raise(EventLoop& loop, Session& session, const Options& options, Verdict verdict, Looks looks) const;
};

}  // namespace ranktop::cli
