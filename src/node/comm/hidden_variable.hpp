#pragma once

#include <functional>
#include <optional>

#include "node/comm/backoff.hpp"
#include "node/comm/library.hpp"

namespace ranktop::comm {

/// A variable of a library that has no exported symbol, and in a wheel may have none at all. It is found by
/// what it holds, among those that start as zero, and then is known for every rank that maps the file.
class HiddenVariable {
public:
    /// Gives the variable's address, if it lies in these words, which were copied from `start`.
    using Recognise = std::function<std::optional<Address>(Address start, std::span<const Address> words)>;

    /// `index` is its place in the file's `learnt`.
    HiddenVariable(Library library, std::size_t index) : library_(std::move(library)), index_(index) {}

    /// Null until it is found. A job may never set it, so searches grow rare.
    Address find(Memory& memory, const Recognise& recognise);

    [[nodiscard]] int failed_searches() const { return backoff_.count(); }

private:
    Library library_;
    std::size_t index_;
    Backoff backoff_;
};

}  // namespace ranktop::comm
