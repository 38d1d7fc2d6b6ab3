#include "node/procfs/counters.hpp"

#include <unistd.h>

#include <ctime>

#include "base/text.hpp"
#include "node/procfs/task.hpp"

namespace ranktop::procfs {

std::string KeptFile::read() {
    if (file_) return reread(file_);
    auto file = Fd::open(path_);
    if (!file) return {};
    auto text = reread(*file);
    if (file->get() < descriptor_budget()) file_ = std::move(*file);
    return text;
}

std::optional<IoCounters> parse_io(std::string_view text) {
    const auto field = [&](std::string_view key) {
        return parse_number<std::uint64_t>(status_field(text, key));
    };
    const auto read = field("rchar");
    const auto written = field("wchar");
    const auto disk_read = field("read_bytes");
    const auto disk_written = field("write_bytes");
    if (!read || !written || !disk_read || !disk_written) return std::nullopt;
    return IoCounters{*read, *written, *disk_read, *disk_written};
}

std::optional<std::chrono::nanoseconds> cpu_time(int pid) {
    clockid_t clock{};
    timespec time{};
    if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &time) != 0) return std::nullopt;
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::chrono::nanoseconds from_ticks(std::uint64_t ticks) {
    static const auto tick = std::chrono::nanoseconds(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK);
    return tick * static_cast<std::int64_t>(ticks);
}

std::optional<std::uint64_t> parse_pss(std::string_view text) {
    constexpr std::string_view key = "\nPss:";
    std::optional<std::uint64_t> sum;
    for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key)) {
        text.remove_prefix(at + key.size());
        const auto kilobytes = parse_number<std::uint64_t>(trim(text.substr(0, text.find('k'))));
        if (!kilobytes) return std::nullopt;
        sum = sum.value_or(0) + *kilobytes * 1024;
    }
    return sum;
}

}  // namespace ranktop::procfs
