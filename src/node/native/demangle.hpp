#pragma once

#include <string>
#include <string_view>

namespace ranktop::native {

struct FunctionName {
    std::string plain;      ///< With its namespaces or module, but no types: `c10d::Work::wait`.
    std::string signature;  ///< For C++. Empty if it says no more.
};

/// Undoes the mangling of C++ and of Fortran's modules, and drops what compilers append to a function's
/// parts and copies (`.cold`, `.isra.0`). Any other symbol stays as it is.
FunctionName demangle(std::string_view symbol);

}  // namespace ranktop::native
