#pragma once

#include <span>
#include <string>

#include "node/native/unwind.hpp"
#include "node/python/trace.hpp"

namespace ranktop::sample {

struct Interleaved {
    Stack stack;
    std::string gap;
    bool fits = true;  ///< False if the native stack merely follows the Python one.
};

/// Puts each run of Python frames in the place of the native frame that evaluates it, and leaves out the
/// interpreter's plumbing. If they do not fit together, both stacks are kept and the gap says so.
Interleaved interleave(const native::Backtrace& native, const Stack& python,
                       std::span<const python::Trace::Run> runs);

}  // namespace ranktop::sample
