#pragma once

#include <cstdint>

namespace ranktop {

/// What the kernel tells of a command that has ended, with the children that it waited for.
struct CommandEnd {
    int status = 0;  ///< The exit code, or 128 plus the signal.
    double seconds = 0;
    double cpu_seconds = 0;
    std::uint64_t peak_rss_bytes = 0;  ///< Of its largest process.
    std::uint64_t disk_read_bytes = 0, disk_written_bytes = 0;
};

}  // namespace ranktop
