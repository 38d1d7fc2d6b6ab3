#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace ranktop::cli {

struct VerbFlag {
    std::string name;
    std::string value;
    std::string help;
    bool chooses_job = false;

    /// One whose name has no dashes is typed as its value alone.
    [[nodiscard]] bool is_operand() const { return !name.starts_with('-'); }
};

/// All that a command takes besides `--help` and `--version`, each once, in the order of its help. The
/// parser, the manual and the completions are all made from this.
std::vector<VerbFlag> flags_of(const Verb& verb);

}  // namespace ranktop::cli
