#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/process.hpp"
#include "wire/host_frames.hpp"

namespace ranktop {
struct Comm;
}

namespace ranktop::wire {

/// Lets equal values from different hosts be one object. It is a cache of a fixed size: a value that it has
/// dropped is only made again, and one that comes once displaces none that came twice.
template <typename Value>
class Pool {
public:
    void grow_to(std::size_t entries) {
        const auto size = std::bit_ceil(entries / ways);
        if (size <= buckets_.size()) return;
        for (auto& bucket : std::exchange(buckets_, std::vector<Bucket>(size))) {
            for (std::size_t way = 0; way < ways; ++way) {
                const auto hash = bucket.hashes[way];
                if (bucket.values[way])
                    intern(hash, [](const Value&) { return false; }, [&] { return *bucket.values[way]; });
            }
        }
    }

    /// The result is valid until the next call.
    const Value& intern(std::size_t hash, const auto& is_it, const auto& make) {
        auto& [hashes, values] = buckets_[hash & (buckets_.size() - 1)];
        std::size_t way = 0;
        for (; way < ways && values[way]; ++way) {
            if (hashes[way] != hash || !is_it(*values[way])) continue;
            if (way == 0) return *values[0];
            std::swap(hashes[way], hashes[way - 1]);
            std::swap(*values[way], *values[way - 1]);
            return *values[way - 1];
        }
        way = std::min(way, ways - 1);
        values[way] = make();
        hashes[way] = hash;
        return *values[way];
    }

private:
    static constexpr std::size_t ways = 4;

    struct Bucket {
        std::array<std::size_t, ways> hashes{};
        std::array<std::optional<Value>, ways> values;
    };

    std::vector<Bucket> buckets_;
};

/// A value that is found by its bytes, and so need not be decoded again.
template <typename Value>
struct Spelt {
    std::string bytes;
    Value value;
};

/// A stack that is found by its frames' places among the CommonFrames, without a visit to any of them.
struct NumberedStack {
    std::u16string numbers;
    Stack stack;
};

/// What the readers of all hosts share.
struct Pools {
    /// The same for all who hold it on this thread. It grows with their number.
    static std::shared_ptr<Pools> join();

    Pool<SharedText> texts;
    Pool<NumberedFrame> frames;
    CommonFrames common_frames;
    Pool<NumberedStack> stacks;
    std::u16string frame_numbers;  ///< Of the stack that is being read.
    Pool<Spelt<VariableList::Piece>> steady_variables, loose_variables;
    Pool<VariableList> variable_lists;
    Pool<Spelt<Boxed<Wait>>> waits;
    Pool<Spelt<std::shared_ptr<const Comm>>> comms;
};

}  // namespace ranktop::wire
