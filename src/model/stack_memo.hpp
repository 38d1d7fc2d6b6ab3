#pragma once

#include <bit>
#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/stack.hpp"

namespace ranktop {

/// What has been worked out for each distinct stack. Ranks mostly hold copies of one another's, which are
/// found by their identity without a visit to the stack.
template <typename Value>
class StackMemo {
public:
    StackMemo() = default;
    /// `recent_` points into the other's table.
    StackMemo(const StackMemo& other) : known_(other.known_) {}
    StackMemo(StackMemo&&) = default;
    StackMemo& operator=(StackMemo&&) = default;

    /// `make` is given the stack as it is kept here. The result is valid until `clear`.
    const Value& of(const Stack& stack, const auto& make) {
        if (recent_.size() <= 2 * known_.size()) recent_.assign(std::bit_ceil(4 * known_.size() + 1), {});
        const auto hash = std::hash<const void*>()(stack.identity()) * 0x9e3779b97f4a7c15;
        auto& [copy, value] = recent_[(hash >> 32) & (recent_.size() - 1)];
        if (value != nullptr && copy.identity() == stack.identity()) return *value;
        const auto [entry, is_new] = known_.try_emplace(stack);
        if (is_new) entry->second = make(entry->first);
        copy = stack;
        value = &entry->second;
        return *value;
    }

    [[nodiscard]] std::size_t size() const { return known_.size(); }
    void clear() { *this = {}; }

private:
    std::unordered_map<Stack, Value> known_;
    std::vector<std::pair<Stack, const Value*>> recent_;
};

}  // namespace ranktop
