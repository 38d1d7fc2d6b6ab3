#include "node/procfs/start_time.hpp"

#include <unistd.h>

#include <ctime>

namespace ranktop::procfs {
namespace {

double read_clock(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

double seconds_since_epoch(std::uint64_t start_time) {
    static const double boot = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME);
    return boot + static_cast<double>(start_time) / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

}  // namespace ranktop::procfs
