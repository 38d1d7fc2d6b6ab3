#pragma once

#include <sys/user.h>

#include <array>
#include <optional>
#include <string_view>

#include "node/procfs/task.hpp"
#include "node/target/memory.hpp"

// All that depends on the processor. On any but x86-64 no register is known, so there are no native stacks.

namespace ranktop::target {

/// A thread's registers by their DWARF numbers, as far as they are known.
class Registers {
public:
    static constexpr std::size_t frame_pointer = 6;
    static constexpr std::size_t stack_pointer = 7;
    static constexpr std::size_t program_counter = 16;
    static constexpr std::size_t count = 17;

    [[nodiscard]] std::optional<std::uint64_t> get(std::uint64_t number) const {
        return number < count ? values_[number] : std::nullopt;
    }
    void set(std::size_t number, std::optional<std::uint64_t> value) { values_.at(number) = value; }

private:
    std::array<std::optional<std::uint64_t>, count> values_;
};

inline constexpr Address red_zone_size = 128;
inline constexpr Address stack_alignment = 16;
inline constexpr std::size_t max_call_size = 7;

Registers registers_of(const user_regs_struct& stopped);
Registers registers_of(const procfs::BlockedCall& blocked);

/// A hash of the registers in which a function keeps its variables. A caller has only those that calls
/// preserve.
std::uint64_t hash_of_variables(const Registers& registers, bool is_caller);

/// Whether the kernel takes this system call up again after a stop, with what is left of its timeout.
bool resumes_after_stop(long call);

/// For a thread in a ptrace stop: if the stop has made its system call fail with EINTR, has the kernel
/// make that call again instead, unless a signal handler runs first.
void restart_interrupted_call(int tid, const user_regs_struct& stopped);

struct CallSite {
    std::optional<Address> target;  ///< Unless the call is indirect.
};

/// The call that `code` may end in. It is the `max_call_size` bytes before `end`.
std::optional<CallSite> call_before(std::string_view code, Address end);

/// How much room a function makes for its variables before the offset `reached`. `body` is all its code from
/// where it has set the frame pointer. Nothing if the room may vary, as with `alloca`.
std::optional<std::uint64_t> fixed_locals_size(std::string_view body, std::size_t reached);

}  // namespace ranktop::target
