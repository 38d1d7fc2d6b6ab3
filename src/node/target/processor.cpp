#include "node/target/processor.hpp"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

namespace ranktop::target {
namespace {

using namespace std::string_view_literals;

std::int64_t signed_word(std::string_view bytes) {
    std::int32_t value = 0;
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
    return value;
}

/// The length of `call *operand`, if `code` starts with one.
std::size_t indirect_call_size(std::string_view code) {
    const auto operand = static_cast<unsigned char>(code[1]);
    if (code[0] != '\xff' || ((operand >> 3) & 7) != 2) return 0;
    const unsigned mode = operand >> 6;
    if (mode == 3) return 2;
    const bool is_indexed = (operand & 7) == 4;
    const unsigned base = (is_indexed && code.size() > 2 ? static_cast<unsigned char>(code[2]) : operand) & 7;
    const std::size_t displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    return (is_indexed ? 3 : 2) + displacement;
}

/// It searches bytes rather than instructions, and so can err only towards yes.
bool may_move_stack_freely(std::string_view body) {
    for (std::size_t i = 0; i + 3 <= body.size(); ++i) {
        if ((body[i] & 0xfa) != 0x48) continue;  // A prefix for 64-bit operands.
        const auto operation = static_cast<unsigned char>(body[i + 1]);
        const auto operands = static_cast<unsigned char>(body[i + 2]);
        const bool to_rsp = (body[i] & 1) == 0 && (operands & 0xc7) == 0xc4;
        const bool subtracts = operation == 0x29 && to_rsp;
        const bool assigns =
            operation == 0x89 && to_rsp && body.substr(i, 3) != "\x48\x89\xec";  // Not from rbp.
        const bool subtracts_from_rsp = operation == 0x2b && (body[i] & 4) == 0 && (operands & 0x38) == 0x20;
        const bool aligns = (operation == 0x83 || operation == 0x81) && operands == 0xe4 && to_rsp;
        if (subtracts || assigns || subtracts_from_rsp || aligns) return true;
    }
    return false;
}

struct Reservation {
    std::int64_t bytes;
    std::size_t code_size;
};

/// The instruction at the start of `code`, if it lowers the stack pointer by a constant.
std::optional<Reservation> reservation_at(std::string_view code) {
    if (code.starts_with("\x48\x83\xec") && code.size() >= 4)
        return Reservation{static_cast<unsigned char>(code[3]), 4};
    if (code.starts_with("\x48\x83\xc4\x80")) return Reservation{128, 4};
    if (code.starts_with("\x48\x81\xec")) return Reservation{signed_word(code.substr(3)), 7};
    // With -fstack-clash-protection, a loop touches each page down to a limit in r11.
    constexpr auto loop = "\x48\x81\xec\x00\x10\x00\x00\x48\x83\x0c\x24\x00\x4c\x39\xdc\x75\xef"sv;
    if (code.starts_with("\x4c\x8d\x9c\x24") && code.size() > 8 && code.substr(8).starts_with(loop))
        return Reservation{-signed_word(code.substr(4)), 8 + loop.size()};
    return std::nullopt;
}

}  // namespace

std::optional<CallSite> call_before(std::string_view code, Address end) {
    constexpr std::size_t direct_size = 5;
    if (code.size() != max_call_size) return std::nullopt;
    if (const auto direct = code.substr(max_call_size - direct_size); direct.front() == '\xe8')
        return CallSite{end + signed_word(direct.substr(1))};
    for (std::size_t size = 2; size <= max_call_size; ++size) {
        if (indirect_call_size(code.substr(max_call_size - size)) == size) return CallSite{};
    }
    return std::nullopt;
}

std::optional<std::uint64_t> fixed_locals_size(std::string_view body, std::size_t reached) {
    constexpr std::size_t max_prologue_size = 96;
    constexpr auto probe = "\x48\x83\x0c\x24\x00"sv;
    if (reached > body.size() || may_move_stack_freely(body)) return std::nullopt;
    std::uint64_t total = 0;
    // Compilers mix other instructions into a prologue. Only a probed reservation has a sequel.
    for (std::size_t i = 0, end = max_prologue_size; i < std::min(end, reached);) {
        const auto reservation = reservation_at(body.substr(i));
        if (!reservation) {
            ++i;
            continue;
        }
        if (reservation->bytes < 0) return std::nullopt;
        total += reservation->bytes;
        const bool is_loop = body[i] == '\x4c';
        i += reservation->code_size;
        if (!is_loop && (i > body.size() || !body.substr(i).starts_with(probe))) break;
        end = i + max_prologue_size;
    }
    return total;
}

#if defined(__x86_64__)

Registers registers_of(const user_regs_struct& stopped) {
    const user_regs_struct& r = stopped;
    const std::array values{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                            r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    Registers registers;
    for (std::size_t i = 0; i < values.size() && r.rip != 0; ++i) registers.set(i, values[i]);
    return registers;
}

Registers registers_of(const procfs::BlockedCall& blocked) {
    constexpr std::array<std::size_t, 6> argument_registers{5, 4, 1, 10, 8, 9};
    Registers registers;
    registers.set(Registers::stack_pointer, blocked.stack_pointer);
    registers.set(Registers::program_counter, blocked.program_counter);
    // vfork keeps its return address in one of them.
    for (std::size_t i = 0; i < argument_registers.size() && blocked.number >= 0; ++i)
        registers.set(argument_registers[i], blocked.arguments[i]);
    return registers;
}

bool resumes_after_stop(long call) {
    constexpr std::array calls{SYS_futex,         SYS_nanosleep, SYS_clock_nanosleep, SYS_poll,
                               SYS_ppoll,         SYS_select,    SYS_pselect6,        SYS_pause,
                               SYS_rt_sigsuspend, SYS_wait4,     SYS_waitid,          SYS_restart_syscall};
    return std::ranges::count(calls, call) != 0;
}

void restart_interrupted_call(int tid, const user_regs_struct& stopped) {
    // Older headers lack these numbers, and no header has the kernel's ERESTARTNOHAND.
    constexpr int io_pgetevents = 333;
    constexpr int io_uring_enter = 426;
    constexpr int epoll_pwait2 = 441;
    constexpr long restart_unless_handled = 514;
    // Each has done nothing when it fails with EINTR. Reads and writes fail so on a socket with a timeout.
    constexpr std::array calls{
        SYS_epoll_wait,   SYS_epoll_pwait, epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,   SYS_semtimedop,
        SYS_io_getevents, io_pgetevents,   io_uring_enter, SYS_accept,          SYS_accept4, SYS_connect,
        SYS_recvfrom,     SYS_recvmsg,     SYS_recvmmsg,   SYS_sendto,          SYS_sendmsg, SYS_sendmmsg,
        SYS_read,         SYS_readv,       SYS_write,      SYS_writev};
    if (static_cast<long>(stopped.rax) == -EINTR &&
        std::ranges::count(calls, static_cast<long>(stopped.orig_rax)) != 0)
        ::ptrace(PTRACE_POKEUSER, tid, offsetof(user_regs_struct, rax), -restart_unless_handled);
}

#else

Registers registers_of(const user_regs_struct&) {
    return {};
}

Registers registers_of(const procfs::BlockedCall&) {
    return {};
}

bool resumes_after_stop(long) {
    return false;
}

void restart_interrupted_call(int, const user_regs_struct&) {}

#endif

std::uint64_t hash_of_variables(const Registers& registers, bool is_caller) {
    constexpr unsigned preserved =
        1U << 3 | 1U << Registers::frame_pointer | 0xf000U;  // rbx, rbp, r12 to r15.
    std::uint64_t hash = 0;
    for (std::size_t number = 0; number < Registers::program_counter; ++number) {
        if (is_caller && (preserved >> number & 1) == 0) continue;
        hash = (hash ^ registers.get(number).value_or(0)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return hash;
}

}  // namespace ranktop::target
