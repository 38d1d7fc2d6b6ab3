#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/environment.hpp"
#include "model/probe_fact.hpp"
#include "model/process.hpp"
#include "node/probe/file_tree.hpp"

namespace ranktop::probe {

/// The process whose surroundings are reported: a rank, or else the agent.
struct Viewpoint {
    int pid = 0;
    bool is_rank = false;
    FileTree machine;  ///< For /proc, and for hardware.
    FileTree files;    ///< As the process sees them.
    Environment environment;
    Environment first_environment;       ///< That it started with, which is what its interpreter went by.
    bool environment_is_present = true;  ///< False if only the first could be read.
    std::string folder;                  ///< Its working directory.

    // Only for a rank:
    std::string program;
    std::vector<std::string> arguments;
    std::string python_version;  ///< As read from its memory, if it could be.
    /// Paths by name: `libnccl`. One that is gone ends in ` (deleted)`.
    std::map<std::string, std::string> libraries;

    /// The first of some programs, by the order of PATH. Empty if there is none.
    [[nodiscard]] std::string find_on_path(const std::vector<std::string_view>& names) const;
    /// The path of a library that it has loaded, or nothing.
    [[nodiscard]] std::string loaded(std::string_view patterns) const;
    [[nodiscard]] std::string proc_file(std::string_view name) const;
};

Viewpoint own_viewpoint(Environment environment);

/// It blocks while the process's memory map is locked.
Result<Viewpoint> viewpoint_of_rank(ProcessId id, std::string python_version);

/// Runs a program with the viewpoint's environment and gives what it prints. Fails unless it exits with 0,
/// and with ETIMEDOUT at the deadline.
Result<std::string> output_of(const Viewpoint& viewpoint, std::vector<std::string> words, Deadline deadline);

}  // namespace ranktop::probe
