#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace ranktop {

/// The names in a folder, without `.` and `..`. Empty if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);

/// Whether a file must outlast a crash of the machine, at the price of waiting for the disk.
enum class Durable { no, yes };

/// Readers see the old file or the whole new one, even while others write it too. Gives the new one, open.
Result<Fd> replace_file(const std::string& path, std::string_view bytes, mode_t mode = 0600,
                        Durable durable = Durable::no);

/// Whether the entry is of this type (`S_IFDIR`, `S_IFREG`), is ours, and may be changed by nobody else.
bool is_private(const std::string& path, mode_t type);

}  // namespace ranktop
