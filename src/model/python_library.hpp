#pragma once

#include <optional>
#include <string_view>

namespace ranktop {

inline constexpr std::string_view standard_library = "stdlib";

/// Where a file that the user did not write belongs. Both views point into the path or at static text.
struct Library {
    std::string_view name;  ///< The installed package, such as `torch`, or `stdlib`, `libc` or `MPI`.
    std::string_view path;  ///< From the package's root: `torch/nn/modules/module.py`.
};

/// The installed package, or Python's standard library, that a file is part of. Nothing for the user's own.
std::optional<Library> python_library_of(std::string_view file);

}  // namespace ranktop
