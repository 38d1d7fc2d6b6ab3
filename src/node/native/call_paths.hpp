#pragma once

#include <cstdint>
#include <string_view>

#include "node/native/module.hpp"

// What x86-64 code allows of a call. Bytes are searched rather than instructions, so both err towards more.

namespace ranktop::native {

/// Whether a call of `entry` can end up in the function that starts at `function`, by way of linkage stubs
/// and tail calls. Both are in the module's own addresses, though the function may lie outside it.
bool may_lead_to(Module& module, Address entry, Address function);

/// The most that this code can lower the stack pointer by pushes and by constants, if it runs once.
std::uint64_t most_stack_taken(std::string_view code);

}  // namespace ranktop::native
