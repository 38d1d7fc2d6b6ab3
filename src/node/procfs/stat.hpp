#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/process.hpp"

namespace ranktop::procfs {

/// The fields that we use of /proc/PID/stat, or of a thread's.
struct Stat {
    int pid = 0;
    std::string name;  ///< `comm`: at most 15 bytes, chosen by the process.
    char state_letter = '?';
    int parent = 0;
    std::uint64_t flags = 0;
    std::uint64_t cpu_ticks = 0;
    std::uint64_t user_ticks = 0;  ///< The part of those spent outside the kernel.
    std::uint64_t page_faults = 0;
    std::uint64_t major_faults = 0;
    std::uint64_t reaped_ticks = 0, reaped_faults = 0;  ///< Of the children that it has waited for.
    int thread_count = 0;
    std::uint64_t start_time = 0;
    std::uint64_t rss_pages = 0;
    /// Changes at an exec, and at nothing else. It is made of addresses that only an exec lays out.
    std::uint64_t image = 0;

    [[nodiscard]] ProcessId id() const { return {pid, start_time}; }
    [[nodiscard]] State state() const;
    [[nodiscard]] bool is_kernel_thread() const;
    /// True for a process that still runs its parent's program, as DataLoader workers do.
    [[nodiscard]] bool forked_without_exec() const;
};

std::optional<Stat> parse_stat(std::string_view text);

}  // namespace ranktop::procfs
