#include "node/target/page_cache.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ranktop::target {
namespace {

constexpr std::size_t max_pages = 256;

}  // namespace

void PageCache::prefetch(std::span<const Address> addresses) {
    addresses = addresses.first(std::min(addresses.size(), max_pages));
    if (pages_.size() + addresses.size() > max_pages) {
        pages_.clear();
        blocks_.clear();
        recent_.fill({});
    }
    std::vector<Page> added;
    added.reserve(addresses.size());
    for (const Address address : addresses) {
        const Address start = address - address % page_size;
        if (start != 0 && find(start) == nullptr) added.push_back({start});
    }
    if (added.empty()) return;
    std::ranges::sort(added, {}, &Page::start);
    added.erase(std::ranges::unique(added, {}, &Page::start).begin(), added.end());
    fetch(added);
    for (const auto& page : added)
        pages_.insert(std::ranges::upper_bound(pages_, page.start, {}, &Page::start), page);
}

// A transfer costs as much as copying a page, so neighbours share one.
void PageCache::fetch(std::span<Page> pages) {
    auto* const block =
        blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(pages.size() * page_size)).get();
    std::vector<Transfer> transfers;
    transfers.reserve(pages.size());
    for (std::size_t i = 0; i < pages.size(); ++i) {
        pages[i].bytes = block + i * page_size;
        if (i > 0 && pages[i].start == pages[i - 1].start + page_size)
            transfers.back().to = {transfers.back().to.data(), transfers.back().to.size() + page_size};
        else
            transfers.push_back({pages[i].start, {block + i * page_size, page_size}});
    }
    for (std::span<const Transfer> rest = transfers; !rest.empty();) {
        const auto done = memory_->read(rest);
        if (done == rest.size()) break;
        const auto [from, to] = rest[done];
        for (std::size_t offset = 0; offset < to.size(); offset += page_size) {
            const Transfer alone{from + offset, to.subspan(offset, page_size)};
            if (to.size() == page_size || memory_->read(std::span(&alone, 1)) == 0)
                pages[(alone.to.data() - block) / page_size].bytes = nullptr;
        }
        rest = rest.subspan(done + 1);
    }
}

PageCache::Page* PageCache::find(Address start) {
    const auto found = std::ranges::lower_bound(pages_, start, {}, &Page::start);
    return found != pages_.end() && found->start == start ? &*found : nullptr;
}

const std::byte* PageCache::at_hand(Address address, std::size_t size) const {
    const auto& [start, bytes] = recent_[address / page_size % recent_.size()];
    return bytes != nullptr && address - start <= page_size - size && size <= page_size
               ? bytes + (address - start)
               : nullptr;
}

const std::byte* PageCache::page_at(Address start) {
    if (const auto* held = at_hand(start, page_size)) return held;
    if (find(start) == nullptr) prefetch(std::span(&start, 1));
    Page* page = find(start);
    if (page == nullptr || page->bytes == nullptr) return nullptr;
    if (!std::exchange(page->used, true) && used_.size() < max_pages) used_.push_back(start);
    recent_[start / page_size % recent_.size()] = {start, page->bytes};
    return page->bytes;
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
