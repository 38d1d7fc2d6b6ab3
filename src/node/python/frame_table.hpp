#pragma once

#include <mutex>
#include <unordered_map>

#include "model/stack.hpp"
#include "node/python/trace.hpp"

namespace ranktop::python {

/// Turns traces into stacks, keeping one copy of each code object and frame for all processes. It empties
/// itself when it grows large. Thread-safe.
class FrameTable {
public:
    /// Also points the trace's code objects at the shared copies.
    Stack stack_of(Trace& trace);

private:
    struct Entry {
        std::shared_ptr<const Code> code;
        std::unordered_map<int, FrameRef> frames;  ///< By offset.
    };
    struct SameContent {
        std::size_t operator()(const Code* code) const;
        bool operator()(const Code* left, const Code* right) const {
            return left == right || *left == *right;
        }
    };

    Entry& entry_for(const std::shared_ptr<const Code>& code);
    const FrameRef& frame_at(Entry& entry, int offset);

    std::mutex mutex_;
    std::unordered_map<const Code*, Entry, SameContent, SameContent> entries_;
    std::size_t bytes_ = 0;
};

}  // namespace ranktop::python
