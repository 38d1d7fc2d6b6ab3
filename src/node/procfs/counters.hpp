#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.hpp"

// What the kernel counts for a process.
namespace ranktop::procfs {

/// A small file of /proc that is read again and again. It stays open while descriptors are plentiful.
class KeptFile {
public:
    KeptFile(int pid, std::string_view name) : path_(("/proc/" + std::to_string(pid) + "/").append(name)) {}

    /// Empty on failure.
    std::string read();

private:
    std::string path_;
    Fd file_;
};

/// /proc/PID/io. It includes the children that the process has waited for.
struct IoCounters {
    std::uint64_t read = 0, written = 0;  ///< Through read() and write(), whatever they lead to.
    std::uint64_t disk_read = 0, disk_written = 0;
};

std::optional<IoCounters> parse_io(std::string_view text);

/// The CPU time of all a process's threads, far finer than the ticks of `stat`. It needs no permission.
std::optional<std::chrono::nanoseconds> cpu_time(int pid);

std::chrono::nanoseconds from_ticks(std::uint64_t ticks);

/// The sum of the `Pss` lines of `smaps` or `smaps_rollup`, in bytes.
std::optional<std::uint64_t> parse_pss(std::string_view text);

}  // namespace ranktop::procfs
