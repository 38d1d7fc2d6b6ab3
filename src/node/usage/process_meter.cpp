#include "node/usage/process_meter.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "node/procfs/relations.hpp"
#include "node/procfs/tcp_table.hpp"

namespace ranktop::usage {
namespace {

using namespace std::chrono_literals;

constexpr auto min_listing_pause = 1s;
constexpr int listing_pause_per_cost = 1000;

std::optional<unsigned> nvidia_minor(std::string_view path) {
    constexpr std::string_view prefix = "nvidia";
    const auto name = base_name(path);
    return name.starts_with(prefix) ? parse_number<unsigned>(name.substr(prefix.size())) : std::nullopt;
}

OpenFiles list_open_files(ProcessId id) {
    const auto process = procfs::ProcessDir::open(id.pid);
    if (!process) return {};
    const auto descriptors = list_numbered("fd", process->descriptor());
    if (!descriptors) return {};
    OpenFiles files{.were_listed = true};
    std::vector<std::uint64_t> sockets;
    for (const int descriptor : *descriptors) {
        const auto link = read_link("fd/" + std::to_string(descriptor), process->descriptor()).value_or("");
        if (const auto inode = procfs::socket_inode(link)) sockets.push_back(*inode);
        if (link.starts_with("/dev/dri/") || link.starts_with("/dev/accel/")) files.drm.push_back(descriptor);
        if (const auto minor = nvidia_minor(link)) files.nvidia_minors.push_back(*minor);
    }
    std::ranges::sort(sockets);
    sockets.erase(std::unique(sockets.begin(), sockets.end()), sockets.end());
    if (sockets.empty() || procfs::shares_our_network(*process)) files.sockets = std::move(sockets);
    return files;
}

/// A process whose first thread has ended shows its memory only through the others.
std::uint64_t rss_pages_of_survivors(int pid) {
    const auto tids = list_numbered("/proc/" + std::to_string(pid) + "/task").value_or(std::vector<int>{});
    if (tids.empty()) return 0;
    const auto stat = procfs::parse_stat(procfs::KeptFile(tids.back(), "stat").read());
    return stat ? stat->rss_pages : 0;
}

std::uint64_t whole_milliseconds(Duration time) {
    return static_cast<std::uint64_t>(time / 1ms);
}

}  // namespace

bool ProcessMeter::look() {
    // These two go by the pid alone. `stat` comes after them, and proves that it was not reused.
    const auto cpu = procfs::cpu_time(id_.pid);
    const bool has_run = cpu != cpu_ || !io_;
    const auto io = has_run ? procfs::parse_io(io_file_.read()) : io_;
    auto stat = procfs::parse_stat(stat_file_.read());
    if (!stat || stat->id() != id_) return false;
    const bool has_reaped = stat->reaped_faults != stat_.reaped_faults;
    stat_ = std::move(*stat);
    cpu_ = std::max(cpu_, cpu.value_or(procfs::from_ticks(stat_.cpu_ticks)));
    if (io) io_ = io;
    // What it inherited must not lag behind the sign that it has.
    if (const auto later = has_reaped ? procfs::parse_io(io_file_.read()) : std::nullopt) io_ = later;
    if (stat_.state() == State::zombie && stat_.thread_count > 1)
        stat_.rss_pages = rss_pages_of_survivors(id_.pid);
    return true;
}

Account ProcessMeter::account() const {
    const auto io = io_.value_or(procfs::IoCounters{});
    return {.id = id_,
            .parent = stat_.parent,
            .own_cpu_ns = static_cast<std::uint64_t>(cpu_ / 1ns),
            .pooled = {.cpu_ns = static_cast<std::uint64_t>(procfs::from_ticks(stat_.reaped_ticks) / 1ns),
                       .disk_read = io.disk_read,
                       .disk_written = io.disk_written},
            .reaped_faults = stat_.reaped_faults};
}

std::uint64_t ProcessMeter::rss_bytes() const {
    static const auto page_size = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    return stat_.rss_pages * page_size;
}

int ProcessMeter::thread_count() const {
    return stat_.state() == State::zombie ? std::max(stat_.thread_count - 1, 0) : stat_.thread_count;
}

const OpenFiles& ProcessMeter::open_files() {
    const auto start = Clock::now();
    if (cpu_when_listed_ == cpu_ || start < next_listing_) return open_files_;
    open_files_ = list_open_files(id_);
    cpu_when_listed_ = cpu_;
    const auto pause = (Clock::now() - start) * listing_pause_per_cost;
    next_listing_ = start + std::clamp<Duration>(pause, min_listing_pause, 5 * min_listing_pause);
    return open_files_;
}

ProcessUsage ProcessMeter::evidence(const std::vector<Thread>& threads, TcpTraffic& traffic) {
    ProcessUsage usage{.pid = id_.pid,
                       .cpu_ms = whole_milliseconds(cpu_),
                       .reaped_cpu_ms = whole_milliseconds(procfs::from_ticks(stat_.reaped_ticks)),
                       .page_faults = stat_.page_faults,
                       .major_faults = stat_.major_faults};
    if (io_) {
        usage.read_bytes = io_->read;
        usage.written_bytes = io_->written;
    }
    if (const auto& sockets = open_files().sockets) traffic.describe(*sockets, usage);

    auto earlier_files = std::exchange(schedstat_files_, {});
    for (const auto& thread : threads) {
        if (!thread.tid) continue;
        const int tid = *thread.tid;
        schedstat_files_.insert(earlier_files.extract(tid));
        auto& file = schedstat_files_.try_emplace(tid, id_.pid, "task/" + std::to_string(tid) + "/schedstat")
                         .first->second;
        const auto text = file.read();
        const auto words = split_words(text);
        if (words.size() < 3) continue;
        usage.threads.push_back({.tid = tid,
                                 .cpu_us = parse_number<std::uint64_t>(words[0]).value_or(0) / 1000,
                                 .runs = parse_number<std::uint64_t>(words[2]).value_or(0)});
    }
    return usage;
}

}  // namespace ranktop::usage
