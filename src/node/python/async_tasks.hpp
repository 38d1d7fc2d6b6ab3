#pragma once

#include <string>
#include <vector>

#include "node/python/trace.hpp"

namespace ranktop::python {

struct TaskTrace {
    std::string name;
    Trace trace;  ///< Its chain of coroutines, down to the one that awaits a future.
};

/// The suspended asyncio tasks of all interpreters. No thread need be held: a task that moves while it is
/// read is read again, and failing that has a gap.
std::vector<TaskTrace> trace_async_tasks(target::Memory& memory, const Runtime& runtime,
                                         const CodeObjects& known);

}  // namespace ranktop::python
