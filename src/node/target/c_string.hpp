#pragma once

#include <optional>
#include <string>

#include "node/target/page_cache.hpp"

namespace ranktop::target {

/// The C string at `address`, cut at `max_length`. Nothing if it cannot be read.
inline std::optional<std::string> read_c_string(PageCache& memory, Address address, std::size_t max_length) {
    std::string text;
    while (text.size() < max_length) {
        const auto letter = memory.get<char>(address + text.size());
        if (!letter) return std::nullopt;
        if (*letter == '\0') break;
        text += *letter;
    }
    return text;
}

}  // namespace ranktop::target
