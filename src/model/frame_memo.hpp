#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "model/stack.hpp"

namespace ranktop {

/// `Ask(*frame)`, remembered for the frames seen lately. A large job's thousands of stacks run through the
/// same few frames, whose names and paths are long. The result is valid until the next call.
template <auto Ask>
const auto& remembered(const FrameRef& frame) {
    using Answer = std::invoke_result_t<decltype(Ask), const Frame&>;
    constexpr int bits = 10;
    thread_local std::vector<std::pair<std::optional<FrameRef>, Answer>> recent(1 << bits);
    auto& [known, answer] = recent[frame.hash() >> (64 - bits)];
    if (known != frame) answer = Ask(*known.emplace(frame));
    return answer;
}

}  // namespace ranktop
