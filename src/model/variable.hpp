#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/counted.hpp"

namespace ranktop {

enum class Scope { argument, local, module };

/// A Python variable. Its text comes from the target and is untrusted.
struct Variable {
    /// Its frame, counting only the stack's Python frames from the outermost, which is 0. A module's
    /// variables belong to the outermost frame of that module.
    int frame = 0;
    Scope scope = Scope::local;
    std::string name;
    std::string type;   ///< `int`, `list`, `numpy.ndarray`.
    std::string value;  ///< Short, and as Python would write it where we can: `1041`, `[1, 2]`, `<Adam>`.
    std::optional<double> number;  ///< For a finite int or float.

    bool operator==(const Variable&) const = default;
};

/// An immutable list of variables. Most of a thread's are the same on all ranks and in all looks, so the list
/// is made of pieces that lists share, and may end with another list. Equality is by the variables alone.
class VariableList {
public:
    /// Never empty.
    using Piece = Counted<std::vector<Variable>>;
    class Iterator;

    VariableList();
    VariableList(std::vector<Variable> variables);  // NOLINT(*-explicit-constructor,*-explicit-conversions)
    VariableList(std::initializer_list<Variable> variables);
    VariableList(std::vector<Piece> pieces, VariableList rest);

    [[nodiscard]] Iterator begin() const;
    [[nodiscard]] Iterator end() const;
    [[nodiscard]] bool empty() const { return !node_; }
    void clear();
    /// Becomes `count` pieces, at least one. The caller must set each piece, or clear the
    /// list. If no other holds the list, they start as its old ones.
    std::span<Piece> remake(std::size_t count);
    /// Only straight after `remake`.
    void set_rest(const VariableList& rest);

    /// The list is these, and then the rest.
    [[nodiscard]] std::span<const Piece> pieces() const;
    [[nodiscard]] const VariableList& rest() const;
    [[nodiscard]] const void* identity() const { return node_.identity(); }
    [[nodiscard]] int holders() const { return node_.holders(); }

    bool operator==(const VariableList& other) const;

private:
    struct Node;
    Counted<Node> node_;
};

struct VariableList::Node {
    std::vector<Piece> pieces;
    VariableList rest;
};

class VariableList::Iterator {
public:
    using value_type = Variable;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(const VariableList& list) { enter(list); }

    const Variable& operator*() const { return *at_; }
    const Variable* operator->() const { return at_; }
    Iterator& operator++() {
        if (++at_ == end_of_piece_) skip_piece();
        return *this;
    }
    Iterator operator++(int) {
        auto before = *this;
        ++*this;
        return before;
    }
    /// Goes to the start of the next piece.
    void skip_piece();

    bool operator==(const Iterator& other) const { return piece_ == other.piece_ && at_ == other.at_; }

private:
    void enter(const VariableList& list);
    void enter(const Piece* piece);

    const Node* node_ = nullptr;
    const Piece* piece_ = nullptr;
    const Variable* at_ = nullptr;
    const Variable* end_of_piece_ = nullptr;
};

}  // namespace ranktop
