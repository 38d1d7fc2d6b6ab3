#include "node/target/processor.hpp"

#ifdef __aarch64__

#include <ucontext.h>

#include <csignal>
#include <cstring>

namespace ranktop::target {
namespace {

constexpr std::size_t instruction_size = 4;

std::uint32_t instruction_at(std::string_view code, std::size_t offset) {
    std::uint32_t instruction = 0;
    if (offset + instruction_size <= code.size())
        std::memcpy(&instruction, code.data() + offset, instruction_size);
    return instruction;
}

/// The distance from its own page to the one that an `adrp` names.
std::int64_t page_distance(std::uint32_t adrp) {
    const std::uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    return static_cast<std::int64_t>(static_cast<std::int32_t>(pages << 11)) * 2;
}

}  // namespace

Registers registers_of(const user_regs_struct& stopped) {
    Registers registers;
    if (stopped.pc == 0) return registers;
    for (std::size_t i = 0; i < std::size(stopped.regs); ++i) registers.set(i, stopped.regs[i]);
    registers.set(Registers::stack_pointer, stopped.sp);
    registers.set(Registers::program_counter, stopped.pc);
    return registers;
}

Registers registers_of(const procfs::BlockedCall& blocked) {
    Registers registers;
    registers.set(Registers::stack_pointer, blocked.stack_pointer);
    registers.set(Registers::program_counter, blocked.program_counter);
    for (std::size_t i = 0; i < blocked.arguments.size() && blocked.number >= 0; ++i)
        registers.set(i, blocked.arguments[i]);
    return registers;
}

// The error has overwritten the call's first argument, and the kernel shows a tracer no copy of it.
void restart_interrupted_call(int /*tid*/, const user_regs_struct& /*stopped*/) {}

std::optional<Address> variable_returned_by(std::string_view code, Address start) {
    std::optional<Address> base;
    for (std::size_t offset = 0; offset < code.size(); offset += instruction_size) {
        const auto instruction = instruction_at(code, offset);
        const Address constant = instruction >> 10 & 0xfff;
        if ((instruction & 0x9f000000) == 0x90000000)
            base = ((start + offset) & ~Address{0xfff}) + page_distance(instruction);
        if (base && (instruction & 0xffc00000) == 0x91000000) *base += constant;            // add
        if (base && (instruction & 0xffc0001f) == 0xf9400000) return *base + constant * 8;  // ldr x0
    }
    return std::nullopt;
}

std::optional<std::int64_t> signal_registers_offset(std::string_view code) {
    constexpr std::uint32_t choose_rt_sigreturn = 0xd2801168;
    constexpr std::uint32_t call_kernel = 0xd4000001;
    if (instruction_at(code, 0) != choose_rt_sigreturn ||
        instruction_at(code, instruction_size) != call_kernel)
        return std::nullopt;
    return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
}

// What follows serves to go on without a register that a rule names. Here that may be the return address
// itself, which no search of the stack can find, so the unwinder is given nothing to go by.

std::optional<CallSite> call_before(std::string_view /*code*/, Address /*end*/) {
    return std::nullopt;
}

std::optional<std::uint64_t> fixed_locals_size(std::string_view /*body*/, std::size_t /*reached*/) {
    return std::nullopt;
}

std::uint64_t most_stack_taken(std::string_view /*code*/) {
    return UINT32_MAX;
}

std::optional<Jump> jump_at(std::string_view /*code*/) {
    return Jump{};
}

}  // namespace ranktop::target

#endif
