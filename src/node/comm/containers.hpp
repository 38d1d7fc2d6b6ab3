#pragma once

#include <array>
#include <string>
#include <vector>

#include "node/comm/fetch.hpp"

// libstdc++'s containers, as they lie in a target. It keeps the members of a tuple in reverse.
namespace ranktop::comm {

struct Vector {
    Address begin, end, limit;

    [[nodiscard]] bool is_sound() const {
        return begin <= end && end <= limit && (limit == 0 || begin >= 0x10000);
    }
    [[nodiscard]] std::uint64_t bytes() const { return end - begin; }
    [[nodiscard]] std::uint64_t words() const { return bytes() / word; }
    bool operator==(const Vector&) const = default;
};

struct String {
    Address text;
    std::uint64_t size;
    std::array<char, 16> short_text;  ///< Or the capacity of a long one.

    [[nodiscard]] bool is_sound_at(Address address) const;

    /// Cut if it is long.
    [[nodiscard]] std::string read(Memory& memory, Address address) const;
};

struct TreeNode {
    std::int32_t color;
    Address parent, left, right;
};

struct Map {
    Address comparison;
    TreeNode head;  ///< Its parent is the root.
    std::uint64_t size;

    [[nodiscard]] bool is_sound_at(Memory& memory, Address address) const;

    /// The addresses of up to `limit` pairs of key and value.
    [[nodiscard]] std::vector<Address> items(Memory& memory, std::size_t limit) const;
};

struct HashMap {
    Address buckets;
    std::uint64_t bucket_count;
    Address first;  ///< A node is the address of the next, then key and value.
    std::uint64_t size;
    std::uint32_t max_load;
    std::array<Address, 2> unused;

    [[nodiscard]] bool is_sound() const {
        constexpr std::uint32_t one_as_float = 0x3f800000;
        return max_load == one_as_float && is_pointer(buckets) && bucket_count > 0 && size <= bucket_count;
    }
};

struct Deque {
    struct Place {
        Address item, block_begin, block_end, block;
    };

    Address blocks;
    std::uint64_t block_count;
    Place front, end;

    [[nodiscard]] bool empty() const { return front.item == end.item; }
    [[nodiscard]] std::uint64_t bytes() const {
        return (end.block - front.block) / word * (front.block_end - front.block_begin) +
               (end.item - end.block_begin) - (front.item - front.block_begin);
    }
};

/// A `std::vector<uint64_t>` of ranks, with -1 for one that no job has.
std::vector<int> read_ranks(Memory& memory, const Vector& ranks);

}  // namespace ranktop::comm
