#pragma once

#include <cstddef>
#include <vector>

#include "model/stack.hpp"

namespace ranktop {

enum class Folding { none, repeats, repeats_and_libraries };

/// Consecutive frames of a stack that can stand as one line.
struct Stretch {
    enum class Kind { frame, library, repeats };

    Kind kind = Kind::frame;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t period = 0;  ///< For `repeats`: it holds whole copies of this many frames before it.

    bool operator==(const Stretch&) const = default;
};

/// Covers the frames from `begin` up to `end`, in order. The innermost frame, the innermost Python one, a
/// waiting call and the user's innermost frame stay unfolded. So do the library call that the last makes, the
/// frame at a `begin` other than 0, as stacks part there, and the libraries of a stack that has nothing else.
std::vector<Stretch> fold_frames(const Stack& stack, std::size_t begin, std::size_t end, Folding folding);

}  // namespace ranktop
