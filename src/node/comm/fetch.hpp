#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "node/target/memory.hpp"

// Copies of a target's values. What cannot be read is all zeros, which no reader takes for a valid object.
namespace ranktop::comm {

using target::Address;
using target::Memory;

inline constexpr std::size_t word = sizeof(Address);

inline void fill(Memory& memory, std::span<const target::Transfer> transfers) {
    while (!transfers.empty()) {
        const auto done = memory.read(transfers);
        if (done == transfers.size()) return;
        std::ranges::fill(transfers[done].to, std::byte{});
        transfers = transfers.subspan(done + 1);
    }
}

template <typename T>
T fetch(Memory& memory, Address address) {
    T value{};
    const target::Transfer transfer{address, std::as_writable_bytes(std::span(&value, 1))};
    fill(memory, std::span(&transfer, 1));
    return value;
}

template <typename T>
std::vector<T> fetch_array(Memory& memory, Address address, std::size_t count) {
    std::vector<T> values(count);
    const target::Transfer transfer{address, std::as_writable_bytes(std::span(values))};
    if (count > 0) fill(memory, std::span(&transfer, 1));
    return values;
}

/// The values at `offset` from each address, in one system call.
template <typename T>
std::vector<T> fetch_each(Memory& memory, std::span<const Address> addresses, std::size_t offset = 0) {
    std::vector<T> values(addresses.size());
    std::vector<target::Transfer> transfers;
    transfers.reserve(addresses.size());
    for (std::size_t i = 0; i < addresses.size(); ++i) {
        if (addresses[i] != 0)
            transfers.push_back({addresses[i] + offset, std::as_writable_bytes(std::span(&values[i], 1))});
    }
    fill(memory, transfers);
    return values;
}

/// A value within bytes that were fetched.
template <typename T>
T field(std::span<const std::byte> bytes, std::size_t offset) {
    T value{};
    if (offset <= bytes.size() && sizeof(T) <= bytes.size() - offset)
        std::memcpy(static_cast<void*>(&value), bytes.data() + offset, sizeof(T));
    return value;
}

/// Whether a value could be the address of an object in a process.
constexpr bool is_pointer(Address value) {
    return value >= 0x10000 && value < Address{1} << 56 && value % word == 0;
}

}  // namespace ranktop::comm
