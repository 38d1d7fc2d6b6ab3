#pragma once

#include <vector>

#include "node/target/memory.hpp"

namespace ranktop::target {

/// A word of a target on which a conclusion rests.
struct Witness {
    Address address = 0;
    std::uint64_t value = 0;
    std::uint8_t size = sizeof(Address);  ///< At most 8 bytes.
    bool equal = true;                    ///< False if the word must be anything but `value`.
};

/// Reads the words afresh, `rounds` times. True if each was as stated every time.
bool hold_steady(Memory& memory, std::vector<Witness> witnesses, int rounds);

}  // namespace ranktop::target
