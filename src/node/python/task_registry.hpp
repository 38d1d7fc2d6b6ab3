#pragma once

#include <vector>

#include "node/python/runtime.hpp"
#include "node/python/types.hpp"

namespace ranktop::python {

/// The tasks that asyncio knows of, finished ones among them.
struct TaskList {
    std::vector<Address> tasks;
    bool is_whole = true;  ///< False if there were too many, or a list kept changing or was not found.
};

TaskList list_tasks(target::Memory& memory, const Runtime& runtime, Types& types);

/// Where a task written in C has its fields. No header declares them, but they follow those of a future,
/// whose size the type gives.
struct TaskFields {
    Address future_end = 0;
    Address coroutine = 0;
    Address name = 0;  ///< From 3.8.
    Address node = 0;  ///< From 3.14.
};

TaskFields task_fields(const Objects& objects, Types& types, const Type& task);

}  // namespace ranktop::python
