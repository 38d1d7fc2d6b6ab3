#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "node/target/memory.hpp"

namespace ranktop::target {

/// Reads a target a page at a time, since a page costs little more than a word. Each page is copied once, so
/// make a new cache to see newer data.
class PageCache {
public:
    static constexpr std::size_t page_size = 4096;

    explicit PageCache(Memory& memory) : memory_(&memory) {}

    /// Fetches the pages that hold these addresses in one call.
    void prefetch(std::span<const Address> addresses);

    /// The pages that were read from, in order of first use: what to prefetch for the same walk next time.
    [[nodiscard]] const std::vector<Address>& used_pages() const { return used_; }

    /// The memory behind the cache, for a fresh look.
    [[nodiscard]] Memory& source() const { return *memory_; }

    bool read(Address address, std::span<std::byte> bytes);

    template <typename T>
    std::optional<T> get(Address address) {
        T value;
        if (const auto* held = at_hand(address, sizeof value))
            std::memcpy(&value, held, sizeof value);
        else if (!read(address, std::as_writable_bytes(std::span(&value, 1))))
            return std::nullopt;
        return value;
    }

    /// Null if it cannot be read. Nothing can be read near null, so calls may be chained.
    Address pointer(Address address) { return get<Address>(address).value_or(0); }

    std::optional<std::string> bytes(Address address, std::size_t size);

    /// Whether these bytes stand at `address`.
    bool holds(Address address, std::string_view bytes);

    /// Whether the C string at `address` is `text`.
    bool holds_text(Address address, std::string_view text);

private:
    struct Page {
        Address start = 0;
        const std::byte* bytes = nullptr;  ///< Null if it cannot be read.
        bool used = false;
    };

    struct Recent {
        Address start = 0;
        const std::byte* bytes = nullptr;
    };

    /// Null unless the bytes lie in one page that was used lately.
    [[nodiscard]] const std::byte* at_hand(Address address, std::size_t size) const;
    const std::byte* page_at(Address start);
    Page* find(Address start);
    void fetch(std::span<Page> pages);

    Memory* memory_;
    std::vector<Page> pages_;  ///< By address.
    std::vector<std::unique_ptr<std::byte[]>> blocks_;
    std::vector<Address> used_;
    std::array<Recent, 32> recent_;  ///< By the low bits of the page's number.
};

}  // namespace ranktop::target
