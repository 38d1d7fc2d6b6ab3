#pragma once

#include <cstddef>

#include "model/stack.hpp"
#include "model/variable.hpp"

// What writer and reader must agree on about the values that they remember.
namespace ranktop::wire {

/// One variable that differs between hosts makes each hold its own copy of the piece.
inline constexpr std::size_t most_variables_in_piece = 12;

inline std::size_t size_of(const FrameRef& frame) {
    return sizeof(Frame) + frame->function.size() + frame->qualified_name.size() + frame->file.size() +
           frame->library.size();
}

inline std::size_t size_of(const Stack& stack) {
    return sizeof(Frame) + stack.frames().size_bytes();
}

inline std::size_t size_of(const VariableList::Piece& piece) {
    std::size_t size = 0;
    for (const auto& variable : *piece)
        size += sizeof variable + variable.name.size() + variable.type.size() + variable.value.size();
    return size;
}

}  // namespace ranktop::wire
