#include "node/target/processor.hpp"

#ifdef __x86_64__

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

namespace ranktop::target {
namespace {

using namespace std::string_view_literals;

// What the opcode 0xff does with its operand.
constexpr unsigned jump_to_operand = 4;
constexpr unsigned push_operand = 6;

template <typename Number>
std::int64_t number_at(std::string_view code, std::size_t offset) {
    Number value = 0;
    if (offset + sizeof value <= code.size()) std::memcpy(&value, code.data() + offset, sizeof value);
    return value;
}

bool starts_with_operation(std::string_view code, unsigned operation) {
    return code.starts_with('\xff') && ((number_at<std::uint8_t>(code, 1) >> 3) & 7) == operation;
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
    if (code.starts_with("\x48\x81\xec")) return Reservation{number_at<std::int32_t>(code, 3), 7};
    // With -fstack-clash-protection, a loop touches each page down to a limit in r11.
    constexpr auto loop = "\x48\x81\xec\x00\x10\x00\x00\x48\x83\x0c\x24\x00\x4c\x39\xdc\x75\xef"sv;
    if (code.starts_with("\x4c\x8d\x9c\x24") && code.size() > 8 && code.substr(8).starts_with(loop))
        return Reservation{-number_at<std::int32_t>(code, 4), 8 + loop.size()};
    return std::nullopt;
}

}  // namespace

std::optional<CallSite> call_before(std::string_view code, Address end) {
    constexpr std::size_t direct_size = 5;
    if (code.size() != max_call_size) return std::nullopt;
    if (const auto direct = code.substr(max_call_size - direct_size); direct.front() == '\xe8')
        return CallSite{end + number_at<std::int32_t>(direct, 1)};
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

std::uint64_t most_stack_taken(std::string_view code) {
    std::uint64_t taken = 0;
    for (; !code.empty(); code.remove_prefix(1)) {
        const auto opcode = number_at<std::uint8_t>(code, 0);
        if ((opcode & 0xf8) == 0x50 || opcode == 0x68 || opcode == 0x6a ||
            starts_with_operation(code, push_operand))
            taken += sizeof(Address);
        if (code.starts_with("\x48\x83\xec") || code.starts_with("\x48\x83\xc4\x80"))
            taken += number_at<std::uint8_t>(code, 3);
        if (code.starts_with("\x48\x81\xec")) taken += number_at<std::uint32_t>(code, 3);
    }
    return taken;
}

std::optional<Jump> jump_at(std::string_view code) {
    const auto opcode = number_at<std::uint8_t>(code, 0);
    if (starts_with_operation(code, jump_to_operand)) return Jump{};
    if (opcode == 0xeb || (opcode & 0xf0) == 0x70) return Jump{2 + number_at<std::int8_t>(code, 1), true};
    if (opcode == 0xe9) return Jump{5 + number_at<std::int32_t>(code, 1)};
    if (opcode == 0x0f && (number_at<std::uint8_t>(code, 1) & 0xf0) == 0x80)
        return Jump{6 + number_at<std::int32_t>(code, 2)};
    return std::nullopt;
}

std::optional<Address> variable_returned_by(std::string_view code, Address start) {
    constexpr std::string_view load_relative = "\x48\x8b\x05";
    const auto at = code.find(load_relative);
    const auto end = at + load_relative.size() + sizeof(std::int32_t);
    if (at == std::string_view::npos || end > code.size()) return std::nullopt;
    return start + end + number_at<std::int32_t>(code, at + load_relative.size());
}

std::optional<std::int64_t> signal_registers_offset(std::string_view /*code*/) {
    return std::nullopt;  // The C library has rules for it.
}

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

}  // namespace ranktop::target

#endif
