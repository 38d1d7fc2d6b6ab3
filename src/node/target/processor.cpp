#include "node/target/processor.hpp"

#include <sys/syscall.h>

#include <algorithm>

namespace ranktop::target {

bool resumes_after_stop(long call) {
    constexpr std::array calls{
        SYS_futex,         SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll,           SYS_pselect6,
        SYS_rt_sigsuspend, SYS_wait4,     SYS_waitid,          SYS_restart_syscall,
#ifdef SYS_poll  // Newer processors have only the forms above.
        SYS_poll,          SYS_select,    SYS_pause,
#endif
    };
    return std::ranges::count(calls, call) != 0;
}

std::uint64_t hash_of_variables(const Registers& registers, bool is_caller) {
    std::uint64_t hash = 0;
    for (std::size_t number = 0; number < Registers::program_counter; ++number) {
        if (is_caller && (preserved_registers >> number & 1) == 0) continue;
        hash = (hash ^ registers.get(number).value_or(0)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return hash;
}

}  // namespace ranktop::target
