#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/probe/viewpoint.hpp"

namespace ranktop::probe {

struct Interpreter {
    std::string executable;  ///< As it is started, which for a virtual environment is a link.
    std::string version;     ///< As `platform.python_version()` gives it.
    std::string prefix;
    std::vector<std::string> folders;  ///< Where it finds packages, in order.
};

/// Starts an interpreter, or a wrapper of one, to ask it. It imports nothing.
Result<Interpreter> ask_interpreter(const Viewpoint& viewpoint, const std::string& executable,
                                    Deadline deadline);

/// Works out a rank's from files alone, by the rules of Python's `site`: it may be in a container, or belong
/// to another user. Nothing if the rank has no Python.
std::optional<Interpreter> interpreter_of_rank(const Viewpoint& viewpoint);

/// Adds `python_version` and `python`.
void add_interpreter(const Interpreter& interpreter, Fact& facts);

}  // namespace ranktop::probe
