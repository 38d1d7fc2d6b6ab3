#pragma once

#include <vector>

#include "node/python/types.hpp"

namespace ranktop::python {

/// A coroutine and those that it awaits.
struct AwaitChain {
    enum class State {
        suspended,  ///< Or not yet started.
        running,
        finished,
        foreign,  ///< Not a coroutine of Python's own making, as with Cython.
    };

    State state = State::suspended;
    std::vector<Address> frames;  ///< Outermost first.
    bool is_cut = false;          ///< Whether inner frames are left out.
};

/// Nothing if the chain is unsound, as when it changes under the read.
std::optional<AwaitChain> follow_awaits(const Objects& objects, Types& types, Address coroutine);

}  // namespace ranktop::python
