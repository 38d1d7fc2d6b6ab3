#pragma once

#include "cli/command.hpp"

// The commands that other commands run.
namespace ranktop::cli {

/// The live screen, or `run_once` where there is no terminal or JSON is wanted.
Result<int> run_live(EventLoop& loop, const Options& options);
Result<int> run_once(EventLoop& loop, const Options& options);

/// Becomes the command. It returns, with an exit code, only if that fails.
int become_command(const std::vector<std::string>& command);
/// The same, such that its owner may read it.
int become_readable_command(const std::vector<std::string>& command);

}  // namespace ranktop::cli
