#pragma once

#include <string>
#include <vector>

#include "base/environment.hpp"

namespace ranktop::dist {

/// The nearest launcher or launcher's daemon above a process. All is empty where there is none in sight.
struct Ancestry {
    std::vector<std::string> arguments;
    std::string executable;
    Environment environment;        ///< Empty for another user's process, such as slurmstepd.
    bool through_a_prompt = false;  ///< Whether an interactive shell stands in between.

    [[nodiscard]] bool found() const { return !arguments.empty(); }
};

Ancestry read_ancestry();

}  // namespace ranktop::dist
