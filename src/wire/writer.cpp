#include "wire/writer.hpp"

#include <algorithm>

#include "wire/remembered.hpp"

namespace ranktop::wire {
namespace {

struct Piece {
    std::vector<Variable> variables;
    bool is_loose = false;
};

std::vector<Piece> cut(const VariableList& variables, const RestlessVariables& restless) {
    std::vector<Piece> pieces;
    for (const auto& variable : variables) {
        const bool is_loose = restless.contains(variable);
        if (is_loose || pieces.empty() || pieces.back().is_loose ||
            pieces.back().variables.size() == most_variables_in_piece ||
            pieces.back().variables.back().frame != variable.frame)
            pieces.push_back({.is_loose = is_loose});
        pieces.back().variables.push_back(variable);
    }
    return pieces;
}

}  // namespace

void Writer::limit_to(std::size_t ranks) {
    const auto share = std::max<std::size_t>(ranks, 8);
    frames_.limit_to(share * 128);
    stacks_.limit_to(share * 8);
    pieces_.limit_to(share * 32);
}

void Writer::put_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
}

template <typename Value>
bool Writer::put_slot(Slots<Value>& slots, const Value& value, std::size_t size) {
    const auto [slot, is_new] = slots.place(value, size);
    put_number(slot * 2 + (is_new ? 1 : 0));
    return !is_new;
}

void Writer::put_bytes(std::string_view bytes) {
    put_number(bytes.size());
    bytes_ += bytes;
}

void Writer::put(const std::string& text) {
    if (!spells_out_) {
        const auto [entry, added] = strings_.try_emplace(text, strings_.size() + 1);
        put_number(added ? 0 : entry->second);
        if (!added) return;
        string_bytes_ += sizeof(Frame) + text.size();
    }
    put_bytes(text);
}

// Few frames share a function's name, so a number for it would only lengthen the reader's table.
void Writer::put(const FrameRef& frame) {
    if (put_slot(frames_, frame, size_of(frame))) return;
    const auto& [kind, function, qualified_name, file, line, library, offset] = *frame;
    put(kind);
    put_bytes(function);
    put_bytes(qualified_name);
    put(file);
    put(line);
    put(library);
    put(offset);
}

void Writer::put(const Stack& stack) {
    if (put_slot(stacks_, stack, size_of(stack))) return;
    put(stack.frames().size());
    for (const auto& frame : stack.frames()) put(frame);
}

// The pieces after the last loose one are mostly those of libraries, and become a list that ranks share.
void Writer::put(const VariableList& variables) {
    const auto pieces = cut(variables, restless_);
    const auto own = static_cast<std::size_t>(
        std::ranges::find(pieces.rbegin(), pieces.rend(), true, &Piece::is_loose).base() - pieces.begin());
    put(own);
    put(pieces.size() - own);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        const auto bytes = spelt(pieces[i].variables);
        if (i < own) put(pieces[i].is_loose);
        if (pieces[i].is_loose || !put_slot(pieces_, bytes, sizeof(Frame) + bytes.size())) put_bytes(bytes);
    }
}

}  // namespace ranktop::wire
