#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "model/usage.hpp"
#include "node/procfs/counters.hpp"
#include "node/procfs/stat.hpp"
#include "node/usage/ledger.hpp"
#include "node/usage/tcp_traffic.hpp"

namespace ranktop::usage {

/// What a process's descriptors lead to.
struct OpenFiles {
    /// Inodes. Nothing if they may not be listed, or lie in another network namespace.
    std::optional<std::vector<std::uint64_t>> sockets;
    std::vector<int> drm;                 ///< Descriptors of /dev/dri and /dev/accel.
    std::vector<unsigned> nvidia_minors;  ///< The N of each /dev/nvidiaN.
    bool were_listed = false;
};

/// Reads one process's counters again and again. None of its reads takes the lock on the memory map.
class ProcessMeter {
public:
    explicit ProcessMeter(ProcessId id) : id_(id), stat_file_(id.pid, "stat"), io_file_(id.pid, "io") {}

    /// False if the process is gone. The other calls tell of the last look.
    bool look();

    [[nodiscard]] Account account() const;
    [[nodiscard]] bool knows_io() const { return io_.has_value(); }
    [[nodiscard]] std::uint64_t rss_bytes() const;
    [[nodiscard]] int thread_count() const;

    /// As listing them takes a call for each, they may be a second old, or a few where there are thousands.
    const OpenFiles& open_files();

    ProcessUsage evidence(const std::vector<Thread>& threads, TcpTraffic& traffic);

private:
    ProcessId id_;
    procfs::KeptFile stat_file_, io_file_;
    std::map<int, procfs::KeptFile> schedstat_files_;
    procfs::Stat stat_;
    Duration cpu_{};
    std::optional<procfs::IoCounters> io_;
    OpenFiles open_files_;
    std::optional<Duration> cpu_when_listed_;
    Deadline next_listing_;
};

}  // namespace ranktop::usage
