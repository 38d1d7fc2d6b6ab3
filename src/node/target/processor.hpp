#pragma once

#include <sys/user.h>

#include <array>
#include <optional>
#include <string_view>

#include "node/procfs/task.hpp"
#include "node/target/memory.hpp"

// All that depends on the processor. Each has a block of constants here, and a file processor_NAME.cpp.

namespace ranktop::target {

#if defined(__x86_64__)

struct RegisterNumbers {
    static constexpr std::size_t frame_pointer = 6;
    static constexpr std::size_t stack_pointer = 7;
    static constexpr std::size_t return_address = 16;
    static constexpr std::size_t program_counter = 16;
};

inline constexpr std::uint64_t preserved_registers = 0xf048;  // rbx, rbp, r12 to r15.
inline constexpr Address return_address_bits = ~Address{0};
inline constexpr Address red_zone_size = 128;
inline constexpr std::size_t max_call_size = 7;

#elif defined(__aarch64__)

struct RegisterNumbers {
    static constexpr std::size_t frame_pointer = 29;
    static constexpr std::size_t return_address = 30;
    static constexpr std::size_t stack_pointer = 31;
    static constexpr std::size_t program_counter = 32;
};

inline constexpr std::uint64_t preserved_registers = 0x3ff80000;  // x19 to x29.
/// Pointer authentication keeps its signature in the others.
inline constexpr Address return_address_bits = (Address{1} << 48) - 1;
inline constexpr Address red_zone_size = 0;
inline constexpr std::size_t max_call_size = 4;

#else
#error "ranktop knows only the processors x86_64 and aarch64"
#endif

/// A thread's registers by their DWARF numbers, as far as they are known.
class Registers : public RegisterNumbers {
public:
    static constexpr std::size_t count = program_counter + 1;

    [[nodiscard]] std::optional<std::uint64_t> get(std::uint64_t number) const {
        return number < count ? values_[number] : std::nullopt;
    }
    void set(std::size_t number, std::optional<std::uint64_t> value) { values_.at(number) = value; }

private:
    std::array<std::optional<std::uint64_t>, count> values_;
};

inline constexpr Address stack_alignment = 16;

Registers registers_of(const user_regs_struct& stopped);
Registers registers_of(const procfs::BlockedCall& blocked);

/// A hash of the registers in which a function keeps its variables. A caller has only those that calls
/// preserve.
std::uint64_t hash_of_variables(const Registers& registers, bool is_caller);

/// Whether the kernel takes this system call up again after a stop, with what is left of its timeout.
bool resumes_after_stop(long call);

/// For a thread in a ptrace stop: if the stop has made its system call fail with EINTR, has the kernel
/// make that call again instead, unless a signal handler runs first. Arm does not allow it.
void restart_interrupted_call(int tid, const user_regs_struct& stopped);

struct CallSite {
    std::optional<Address> target;  ///< Unless the call is indirect.
};

/// The call that `code` may end in. It is the `max_call_size` bytes before `end`.
std::optional<CallSite> call_before(std::string_view code, Address end);

/// How much room a function makes for its variables before the offset `reached`. `body` is all its code from
/// where it has set the frame pointer. Nothing if the room may vary, as with `alloca`.
std::optional<std::uint64_t> fixed_locals_size(std::string_view body, std::size_t reached);

/// The most that this code can lower the stack pointer by pushes and by constants, if it runs once.
std::uint64_t most_stack_taken(std::string_view code);

struct Jump {
    std::optional<std::int64_t> distance;  ///< From its own start, unless it may lead anywhere.
    bool is_short = false;
};

/// The jump that `code` may start with.
std::optional<Jump> jump_at(std::string_view code);

/// The variable whose value a function returns, given its first bytes and their address.
std::optional<Address> variable_returned_by(std::string_view code, Address start);

/// If `code` is where signal handlers return to, and needs a rule made for it: how far above the stack
/// pointer the interrupted registers lie, in the order of their numbers.
std::optional<std::int64_t> signal_registers_offset(std::string_view code);

}  // namespace ranktop::target
