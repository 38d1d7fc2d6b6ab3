#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ranktop::dist {

/// The names in a folder, without `.` and `..`. Empty if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

/// Many ranks may write one file at once, so it appears whole or not at all.
Result<> write_whole_file(const std::string& path, std::string_view bytes, mode_t mode = 0600);

/// Whether the entry is of this type (`S_IFDIR`, `S_IFREG`), is ours, and may be changed by nobody else.
bool is_private(const std::string& path, mode_t type);

}  // namespace ranktop::dist
