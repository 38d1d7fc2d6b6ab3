#include "model/variable.hpp"

namespace ranktop {

VariableList::VariableList() = default;

VariableList::VariableList(std::vector<Variable> variables) {
    if (!variables.empty()) *this = VariableList({Piece(std::in_place, std::move(variables))}, {});
}

VariableList::VariableList(std::initializer_list<Variable> variables)
    : VariableList(std::vector(variables)) {}

VariableList::VariableList(std::vector<Piece> pieces, VariableList rest)
    : node_(pieces.empty() ? std::move(rest.node_)
                           : Counted<Node>(std::in_place, std::move(pieces), std::move(rest))) {}

VariableList::Iterator VariableList::begin() const {
    return Iterator(*this);
}

VariableList::Iterator VariableList::end() const {  // NOLINT(readability-convert-member-functions-to-static)
    return {};
}

void VariableList::clear() {
    node_ = {};
}

std::span<VariableList::Piece> VariableList::remake(std::size_t count) {
    auto& pieces = node_.reuse().pieces;
    pieces.reserve(count);
    pieces.resize(count);
    return pieces;
}

void VariableList::set_rest(const VariableList& rest) {
    if (node_->rest.identity() != rest.identity()) node_.edit().rest = rest;
}

std::span<const VariableList::Piece> VariableList::pieces() const {
    if (!node_) return {};
    return node_->pieces;
}

const VariableList& VariableList::rest() const {
    return node_ ? node_->rest : *this;
}

bool VariableList::operator==(const VariableList& other) const {
    if (identity() == other.identity()) return true;
    if (rest().identity() == other.rest().identity() && pieces().size() == other.pieces().size() &&
        !empty() && node_->pieces == other.node_->pieces)
        return true;
    auto left = begin();
    auto right = other.begin();
    while (left != end() && right != end()) {
        if (&*left == &*right) {
            left.skip_piece();
            right.skip_piece();
        } else if (*left++ != *right++) {
            return false;
        }
    }
    return left == end() && right == end();
}

void VariableList::Iterator::skip_piece() {
    if (piece_ == &node_->pieces.back()) return enter(node_->rest);
    enter(piece_ + 1);
}

void VariableList::Iterator::enter(const VariableList& list) {
    *this = {};
    if (list.empty()) return;
    node_ = &*list.node_;
    enter(node_->pieces.data());
}

void VariableList::Iterator::enter(const Piece* piece) {
    piece_ = piece;
    at_ = (*piece)->data();
    end_of_piece_ = at_ + (*piece)->size();
}

}  // namespace ranktop
