#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/shared_text.hpp"

namespace ranktop {

struct ThreadUsage {
    int tid = 0;
    std::uint64_t cpu_us = 0;
    std::uint64_t runs = 0;  ///< How often it has been given a CPU.

    bool operator==(const ThreadUsage&) const = default;
};

/// Counters of one process, which tell work from waiting.
struct ProcessUsage {
    int pid = 0;
    std::uint64_t cpu_ms = 0;         ///< Of all its threads.
    std::uint64_t reaped_cpu_ms = 0;  ///< Of the children that it has waited for.
    std::uint64_t page_faults = 0;
    std::uint64_t major_faults = 0;  ///< Those that were served from a disk.
    /// Through read() and write(), whatever they lead to.
    std::optional<std::uint64_t> read_bytes, written_bytes;
    /// Data received, or sent and acknowledged, on its open TCP connections. It falls when one closes.
    std::optional<std::uint64_t> socket_bytes;
    std::vector<ThreadUsage> threads;  ///< Those whose stacks were read.
    /// The addresses at the far end of its TCP connections that have stopped answering, each once.
    std::vector<std::string> stalled_peers;

    bool operator==(const ProcessUsage&) const = default;
};

/// What a rank uses of one GPU.
struct GpuShare {
    SharedText gpu;  ///< The `id` of a Gpu on its host.
    std::optional<double> percent;
    std::optional<std::uint64_t> memory_bytes;

    bool operator==(const GpuShare&) const = default;
};

/// What a rank uses, with all its descendants. Counters never fall while the rank's process lives.
struct Usage {
    std::uint64_t at_ms = 0;   ///< By its host's steady clock. Rates are taken over the change in this.
    std::uint64_t cpu_ms = 0;  ///< With that of descendants that have ended.
    std::uint64_t rss_bytes = 0;
    std::optional<std::uint64_t> pss_bytes;
    std::optional<std::uint64_t> disk_read_bytes, disk_written_bytes;
    int thread_count = 0;
    std::vector<GpuShare> gpus;
    std::vector<ProcessUsage> processes;  ///< Only as evidence: the rank, then its children.

    bool operator==(const Usage&) const = default;
};

}  // namespace ranktop
