#pragma once

#include <optional>
#include <string>

#include "node/python/trace.hpp"

namespace ranktop::python {

struct Exception {
    std::string type;
    std::string message;
    Trace trace;  ///< From where it was caught down to where it was raised.
    bool uncaught = false;
};

/// The exception that `thread` is handling, or else the one that ended the program. `thread` is null where
/// the main thread runs no Python any more. Nothing if there is none, or if it changes while it is read.
std::optional<Exception> read_exception(target::Memory& memory, const Runtime& runtime, Address thread);

}  // namespace ranktop::python
