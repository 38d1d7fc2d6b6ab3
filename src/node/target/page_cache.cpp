#include "node/target/page_cache.hpp"

#include <algorithm>
#include <cstring>

namespace ranktop::target {
namespace {

constexpr std::size_t max_pages = 256;

}  // namespace

void PageCache::prefetch(std::span<const Address> addresses) {
    addresses = addresses.first(std::min(addresses.size(), max_pages));
    if (pages_.size() + addresses.size() > max_pages) {
        pages_.clear();
        recent_.fill({});
    }
    std::vector<Transfer> transfers;
    transfers.reserve(addresses.size());
    for (const Address address : addresses) {
        const Address start = address - address % page_size;
        const auto [page, is_new] = pages_.try_emplace(start);
        if (!is_new || start == 0) continue;
        page->second.bytes = std::make_unique_for_overwrite<std::array<std::byte, page_size>>();
        transfers.push_back({start, *page->second.bytes});
    }
    for (std::span<const Transfer> rest = transfers; !rest.empty();) {
        const auto done = memory_->read(rest);
        if (done == rest.size()) break;
        pages_[rest[done].from].bytes.reset();
        rest = rest.subspan(done + 1);
    }
}

const std::byte* PageCache::at_hand(Address address, std::size_t size) const {
    const auto& [start, bytes] = recent_[address / page_size % recent_.size()];
    return bytes != nullptr && address - start <= page_size - size && size <= page_size
               ? bytes + (address - start)
               : nullptr;
}

const std::byte* PageCache::page_at(Address start) {
    if (const auto* held = at_hand(start, page_size)) return held;
    auto found = pages_.find(start);
    if (found == pages_.end()) {
        prefetch(std::span(&start, 1));
        found = pages_.find(start);
    }
    Page& page = found->second;
    if (!page.bytes) return nullptr;
    if (!std::exchange(page.used, true) && used_.size() < max_pages) used_.push_back(start);
    recent_[start / page_size % recent_.size()] = {start, page.bytes->data()};
    return page.bytes->data();
}

bool PageCache::read(Address address, std::span<std::byte> bytes) {
    while (!bytes.empty()) {
        const std::size_t offset = address % page_size;
        const std::byte* page = page_at(address - offset);
        if (page == nullptr) return false;
        const std::size_t size = std::min(bytes.size(), page_size - offset);
        std::memcpy(bytes.data(), page + offset, size);
        address += size;
        bytes = bytes.subspan(size);
    }
    return true;
}

std::optional<std::string> PageCache::bytes(Address address, std::size_t size) {
    std::string text(size, '\0');
    if (!read(address, std::as_writable_bytes(std::span(text)))) return std::nullopt;
    return text;
}

bool PageCache::holds(Address address, std::string_view bytes) {
    if (const auto* held = at_hand(address, bytes.size()))
        return std::memcmp(held, bytes.data(), bytes.size()) == 0;
    return this->bytes(address, bytes.size()) == bytes;
}

bool PageCache::holds_text(Address address, std::string_view text) {
    return holds(address, text) && get<char>(address + text.size()) == '\0';
}

}  // namespace ranktop::target
