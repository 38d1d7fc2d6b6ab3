#pragma once

#include <string>

#include "base/fd.hpp"

// In a shared folder, another user may have put something under the name that we are to write: a link to a
// file of ours, or a file or pipe that they can read. Few clusters have the kernel's own guards against that
// turned on. What belongs to neither us nor root is refused here, with the code EEXIST.
namespace ranktop {

/// Where `path` leads, link by link. Nothing need be there yet.
Result<std::string> follow_own_links(const std::string& path);

/// Opens what `path` leads to, or makes it with mode 0600.
Result<Fd> open_own_file(const std::string& path, int flags);

}  // namespace ranktop
