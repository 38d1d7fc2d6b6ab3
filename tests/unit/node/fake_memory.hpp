#pragma once

#include <cstring>
#include <random>
#include <vector>

#include "node/target/memory.hpp"

namespace ranktop {

/// A few pages of a target, from the address `base`.
struct FakeMemory : target::Memory {
    static constexpr target::Address base = 0x100000;

    std::vector<std::byte> bytes = std::vector<std::byte>(std::size_t{4} * 4096);
    int calls = 0;

    std::size_t read(std::span<const target::Transfer> transfers) override {
        ++calls;
        std::size_t done = 0;
        for (const auto& [from, to] : transfers) {
            if (from - base > bytes.size() || to.size() > bytes.size() - (from - base)) break;
            std::memcpy(to.data(), bytes.data() + (from - base), to.size());
            ++done;
        }
        return done;
    }

    template <typename T>
    void put(target::Address address, const T& value) {
        std::memcpy(&bytes.at(address - base), &value, sizeof value);
    }

    /// Overwrites words with garbage that leads somewhere: pointers into these pages, small numbers, noise.
    void scramble(unsigned seed, std::size_t count) {
        std::mt19937_64 random(seed);
        const auto place = [&] { return base + random() % (bytes.size() / 8) * 8; };
        for (std::size_t i = 0; i < count; ++i) {
            const auto kind = random() % 4;
            put<std::uint64_t>(place(), kind < 2 ? place() : kind == 2 ? random() % 40 : random());
        }
    }
};

}  // namespace ranktop
