#pragma once

#include <filesystem>
#include <string>

#include "model/stack.hpp"
#include "node/child.hpp"

namespace ranktop {

/// Runs a script of tests/targets with the `python3` of the PATH.
inline Child run_target(const std::string& script, const std::string& argument) {
    const auto targets = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "targets";
    return Child::running({"python3", (targets / script).string(), argument});
}

/// The functions, outermost first, each followed by a space.
inline std::string functions(const Stack& stack) {
    std::string text;
    for (const auto& frame : stack.frames()) text += frame->function + ' ';
    return text;
}

}  // namespace ranktop
