#pragma once

#include <vector>

#include "model/extras.hpp"
#include "model/variable.hpp"
#include "node/python/trace.hpp"

namespace ranktop::python {

/// The variables of a trace's frames and of their modules, outermost frame first. Call it with the memory of
/// the trace, while the thread is still held.
std::vector<Variable> read_variables(target::PageCache& memory, const Runtime& runtime, const Trace& trace,
                                     const Extras& extras);

}  // namespace ranktop::python
