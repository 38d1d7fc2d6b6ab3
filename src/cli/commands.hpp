#pragma once

#include "base/error.hpp"
#include "base/event_loop.hpp"
#include "cli/options.hpp"

// Each returns early, and without an error, when the loop is stopped.
namespace ranktop::cli {

/// The live screen, or `run_once` where there is no terminal or JSON is wanted.
Result<> run_live(EventLoop& loop, const Options& options);
Result<> run_once(EventLoop& loop, const Options& options);
Result<> run_jobs(EventLoop& loop, const Options& options);
Result<> run_demo(EventLoop& loop, const Options& options);

/// `ranktop run`: becomes the command. It returns, with an exit code, only if that fails.
int become_readable_command(const std::vector<std::string>& command);

}  // namespace ranktop::cli
