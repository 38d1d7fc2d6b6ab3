#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "model/stack.hpp"

namespace ranktop {

/// Where a file that the user did not write belongs. Both views point into the path or at static text.
struct Library {
    std::string_view name;  ///< The installed package, such as `torch`, or `stdlib`, `libc` or `MPI`.
    std::string_view path;  ///< From the package's root: `torch/nn/modules/module.py`.
};

/// Judges by paths and names alone. Nothing for the user's own code.
std::optional<Library> library_of(const Frame& frame);

/// How many outer frames a worker of `multiprocessing` has from its parent and from being started by a fork.
std::size_t inherited_frames(const Stack& stack);

/// The depth of the innermost frame that is the user's own code.
std::optional<std::size_t> innermost_user_frame(const Stack& stack);

}  // namespace ranktop
