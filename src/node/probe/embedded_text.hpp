#pragma once

#include <string>
#include <string_view>

#include "node/probe/file_tree.hpp"

// A library says its version in text that it would print. Reading that runs none of its code.
namespace ranktop::probe {

/// The bytes of a library's constants, up to some megabytes. Empty if it cannot be read.
std::string constants_of(const FileTree& files, const std::string& path);

/// The dotted number straight after a marker. Empty if there is none.
std::string version_after(std::string_view constants, std::string_view marker);

/// The dotted number that a text starts with: `2.21.5` of `2.21.5+cuda12.4`. Empty if there is none.
std::string_view leading_version(std::string_view text);

}  // namespace ranktop::probe
