#include "model/process.hpp"

#include <algorithm>

namespace ranktop {

std::string_view to_string(State state) {
    switch (state) {
        case State::running: return "running";
        case State::sleeping: return "sleeping";
        case State::disk: return "disk";
        case State::stopped: return "stopped";
        case State::zombie: return "zombie";
        case State::missing: return "missing";
        case State::unreachable: return "unreachable";
    }
    return "unknown";
}

const Thread* Process::leading_thread() const {
    const auto found =
        std::ranges::find_if(threads, [](const Thread& thread) { return !thread.stack.empty(); });
    return found == threads.end() ? nullptr : &*found;
}

}  // namespace ranktop
