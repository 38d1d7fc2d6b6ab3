#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "model/prefetch.hpp"

namespace ranktop::wire {

/// The values that one host may refer to, by its own numbers for them.
template <typename Value>
class HostTable {
public:
    [[nodiscard]] std::size_t size() const { return values_.size(); }
    [[nodiscard]] const Value& at(std::size_t slot) const { return values_[slot]; }

    /// `slot` may be `size()`, but no more. It grows in small steps, as there are thousands of hosts.
    void put(std::size_t slot, Value value) {
        if (slot == values_.capacity()) values_.reserve(slot + std::max<std::size_t>(slot / 8, 16));
        if (slot == values_.size()) values_.emplace_back();
        values_[slot] = std::move(value);
    }

    void prefetch() const { ranktop::prefetch(values_.data(), values_.size()); }

private:
    std::vector<Value> values_;
};

}  // namespace ranktop::wire
