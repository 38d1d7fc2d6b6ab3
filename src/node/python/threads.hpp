#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "node/python/runtime.hpp"
#include "node/target/witness.hpp"

namespace ranktop::python {

/// A `PyThreadState`. A thread has one for each interpreter that it is in.
struct ThreadState {
    Address address = 0;
    Address interpreter = 0;
    Address handle = 0;  ///< The `pthread_t`, which is also `threading.get_ident()`.
    int native_id = 0;   ///< Within its PID namespace. 0 before 3.11, and stale after a fork made in C.
    Address frame = 0;   ///< The innermost frame, or its `_PyCFrame`, at the time of listing.

    bool operator==(const ThreadState&) const = default;
};

struct ThreadList {
    std::vector<ThreadState> states;  ///< Those that have frames, oldest first.
    bool has_interpreter = false;
    bool whole = true;  ///< False if the list changed under the read, or is corrupt.
};

/// In 3.11 and 3.12 a thread state leads to its frames through a `_PyCFrame`, which is on the C stack while
/// Python code runs. Otherwise it is the root one, inside the state.
bool is_root_cframe(Address thread, Address cframe);

ThreadList list_threads(target::PageCache& memory, const Runtime& runtime);

/// Nothing while the thread may be running Python code: it holds the GIL or, in a free-threaded build, is
/// attached. Otherwise a word that shows that it is not.
std::optional<target::Witness> outside_python(target::PageCache& memory, const Runtime& runtime,
                                              const ThreadState& state);

bool holds_gil(target::PageCache& memory, const Runtime& runtime, const ThreadState& state);

/// The names that `threading` has for an interpreter's threads, by handle.
std::unordered_map<Address, std::string> read_thread_names(target::PageCache& memory, const Layout& layout,
                                                           Address interpreter);

}  // namespace ranktop::python
