#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "node/python/threads.hpp"

namespace ranktop::python {

/// What we need of a code object. It says nothing of any one process.
struct Code {
    std::string name;
    std::string qualified_name;  ///< Empty before 3.11.
    std::string file;
    std::string line_table;
    int first_line = 0;
    int minor = 0;  ///< The version of Python, which decides the format of the table.

    bool operator==(const Code&) const = default;
};

/// A code object in a process.
struct CodeObject {
    /// Tells it from an earlier object at the same address. The pointers alone do not: when a function is
    /// freed and its like compiled, the strings take the old addresses too.
    struct Identity {
        std::uint32_t version = 0;  ///< Unique in its interpreter from 3.12. 0: there is no telling.
        Address name = 0;
        Address file = 0;
        Address line_table = 0;

        bool operator==(const Identity&) const = default;
    };

    Identity identity;
    std::shared_ptr<const Code> code;
};

using CodeObjects = std::unordered_map<Address, CodeObject>;

/// A copy of one thread's frames. It is true only if the thread did not change them while it was made.
struct Trace {
    struct Call {
        Address code;  ///< A key of `codes`.
        int offset;    ///< Of the instruction, in bytes.
        Address frame = 0;
    };

    /// The calls that one native frame of the interpreter evaluates.
    struct Run {
        std::size_t calls = 0;
        Address anchor = 0;  ///< An address within that frame. Null before 3.11.
    };

    std::vector<Call> calls;  ///< Innermost first.
    std::vector<Run> runs;    ///< Likewise. Empty without anchoring.
    CodeObjects codes;
    std::string gap;  ///< Why the outer frames are missing, if they are.

    /// The words that link and place the frames, and that show the thread to be outside Python.
    std::vector<target::Witness> witnesses;
    bool in_python = false;  ///< Whether the thread may have been running Python code.
};

enum class Anchoring { off, on };

/// Copies the frames of one thread, through all its states. Code objects in `known` are not read again.
Trace trace_thread(target::PageCache& memory, const Runtime& runtime, std::span<const ThreadState> states,
                   const CodeObjects& known, Anchoring anchoring = Anchoring::off);

/// Appends the frame of a suspended coroutine to `trace`. False if it is no frame.
bool trace_frame(target::PageCache& memory, const Runtime& runtime, Address frame, const CodeObjects& known,
                 Trace& trace);

}  // namespace ranktop::python
