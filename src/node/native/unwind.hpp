#pragma once

#include <string>
#include <vector>

#include "node/native/stack_copy.hpp"

namespace ranktop::native {

/// One frame of a native stack, not yet named.
struct Call {
    CodePlace code;         ///< Within the instruction at work: the call itself, in a caller.
    bool is_caller = true;  ///< False for the innermost frame, and for one that a signal interrupted.
    bool is_fragment = false;
    AddressRange frame;                ///< Its part of the stack. Empty if that is not known.
    std::uint64_t registers_hash = 0;  ///< Of those that hold its variables.

    [[nodiscard]] std::string function() const;
    /// Outermost first, as there are several where calls were inlined.
    [[nodiscard]] Stack frames() const;
};

struct Backtrace {
    std::vector<Call> calls;       ///< Innermost first.
    std::string gap;               ///< Why the outer frames are missing, if they are.
    bool needs_registers = false;  ///< Whether knowing all registers would lead further.
};

/// Follows call-frame information from the registers that are known to the thread's first frame. It never
/// guesses: where it cannot be sure of the caller, it ends with a gap.
Backtrace unwind(const target::Registers& registers, StackCopy& stack, AddressSpace& space);

}  // namespace ranktop::native
