#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "model/python_library.hpp"
#include "model/stack.hpp"

namespace ranktop {

/// Judges by paths and names alone. Nothing for the user's own code.
std::optional<Library> library_of(const Frame& frame);

/// How many outer frames a worker of `multiprocessing` has from its parent and from being started by a fork.
std::size_t inherited_frames(const Stack& stack);

/// The depth of the innermost frame that is the user's own code.
std::optional<std::size_t> innermost_user_frame(const Stack& stack);

}  // namespace ranktop
