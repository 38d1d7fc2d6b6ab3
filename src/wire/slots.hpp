#pragma once

#include <cstddef>
#include <limits>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ranktop::wire {

/// Numbers the values that a reader is to remember. When they are too many, one that has not been used lately
/// gives up its number.
template <typename Value>
class Slots {
public:
    struct Place {
        std::size_t slot = 0;
        bool is_new = false;
    };

    void limit_to(std::size_t count) { most_ = count; }
    /// The sum of the sizes of those that have a number.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    Place place(const Value& value, std::size_t size) {
        const auto [known, is_new] = slots_.try_emplace(value);
        if (!is_new) {
            entries_[known->second].was_used = true;
            return {known->second, false};
        }
        known->second = free_slot();
        entries_[known->second] = {&known->first, size};
        bytes_ += size;
        return {known->second, true};
    }

private:
    struct Entry {
        const Value* value = nullptr;
        std::size_t size = 0;
        bool was_used = false;
    };

    std::size_t free_slot() {
        if (entries_.size() < most_) {
            entries_.emplace_back();
            return entries_.size() - 1;
        }
        do {
            hand_ = (hand_ + 1) % entries_.size();
        } while (std::exchange(entries_[hand_].was_used, false));
        bytes_ -= entries_[hand_].size;
        slots_.erase(slots_.find(*entries_[hand_].value));
        return hand_;
    }

    std::unordered_map<Value, std::size_t> slots_;
    std::vector<Entry> entries_;
    std::size_t most_ = std::numeric_limits<std::size_t>::max();
    std::size_t hand_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace ranktop::wire
