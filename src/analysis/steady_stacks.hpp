#pragma once

#include <unordered_map>
#include <unordered_set>

#include "model/stack.hpp"
#include "model/stack_memo.hpp"

namespace ranktop {

/// Makes stacks comparable across hosts. Native frames that differ only in their library's folder, or in the
/// build of the C library, become the first such frame that it saw.
class SteadyStacks {
public:
    /// The steady part of `stack`, worked out once for each distinct one.
    Stack of(const Stack& stack);

private:
    struct HashCall {
        std::size_t operator()(const FrameRef& frame) const;
    };
    struct SameCall {
        bool operator()(const FrameRef& left, const FrameRef& right) const;
    };

    Stack make_steady(const Stack& stack);
    FrameRef first_like(const FrameRef& frame);

    StackMemo<Stack> steady_;
    std::unordered_map<FrameRef, FrameRef> first_like_;
    std::unordered_set<FrameRef, HashCall, SameCall> calls_;
};

}  // namespace ranktop
