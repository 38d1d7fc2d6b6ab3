#pragma once

#include <optional>

#include "node/python/layout.hpp"
#include "node/target/elf_file.hpp"

namespace ranktop::python {

/// A CPython runtime in a target.
struct Runtime {
    Version version;
    Layout layout{};
    Address interpreters = 0;    ///< Holds the address of the newest interpreter.
    Address gil = 0;             ///< The one GIL of 3.7 to 3.11.
    Address current_thread = 0;  ///< In 3.6, holds the address of the thread state that has the GIL.
};

/// Finds the runtime of a process. Thread-safe; share one among processes, so that each file is read once.
class RuntimeFinder {
public:
    RuntimeFinder();

    /// The first runtime that has a live interpreter, whatever its file is called. Nothing if the process has
    /// no Python at all, and an error if it has one that we cannot read or, with EAGAIN, that is not running.
    Result<std::optional<Runtime>> find(const procfs::ProcessDir& process, target::Memory& source);

private:
    target::ElfFileIndex files_;
};

}  // namespace ranktop::python
