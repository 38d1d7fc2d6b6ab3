#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ranktop::procfs {

/// A program or library in a process's memory.
struct MappedFile {
    std::uint64_t start = 0;  ///< Where the file's first byte is.
    std::uint64_t inode = 0;
    std::string path;  ///< Ends in ` (deleted)` if the file is gone.

    bool operator==(const MappedFile&) const = default;
};

/// The files in the text of /proc/PID/maps that are mapped from their start and hold running code. Data
/// files and device memory, which even a read may disturb, are left out.
std::vector<MappedFile> parse_mapped_programs(std::string_view maps);

}  // namespace ranktop::procfs
