#pragma once

#include <cstdint>
#include <optional>

#include "node/native/unwind.hpp"

namespace ranktop::native {

/// Whether the program's loops are written in Python, so that only the user's own native code counts.
enum class Driver { python, native };

/// A hash of the registers and stack slots of the program's frames, leaving out all from a wait for peers
/// inwards. A loop counter of compiled code is in one of those, so it changes when the loop goes on, though
/// the stack looks the same. Nothing if there is no such frame, or the stack is not whole.
std::optional<std::uint32_t> digest_of(const Backtrace& trace, const StackCopy& stack, Driver driver);

}  // namespace ranktop::native
