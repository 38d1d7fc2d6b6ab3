#pragma once

#include <optional>
#include <string>

namespace ranktop {

enum class Scope { argument, local, module };

/// A Python variable. Its text comes from the target and is untrusted.
struct Variable {
    /// Its frame, counting only the stack's Python frames from the outermost, which is 0. A module's
    /// variables belong to the outermost frame of that module.
    int frame = 0;
    Scope scope = Scope::local;
    std::string name;
    std::string type;   ///< `int`, `list`, `numpy.ndarray`.
    std::string value;  ///< Short, and as Python would write it where we can: `1041`, `[1, 2]`, `<Adam>`.
    std::optional<double> number;  ///< For a finite int or float.

    bool operator==(const Variable&) const = default;
};

}  // namespace ranktop
