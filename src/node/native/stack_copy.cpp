#include "node/native/stack_copy.hpp"

#include <algorithm>
#include <cstring>

namespace ranktop::native {
namespace {

constexpr std::size_t page_size = 4096;
constexpr std::size_t max_piece_size = std::size_t{8} << 20;
constexpr std::size_t max_total_size = std::size_t{16} << 20;
constexpr std::size_t max_pieces = 32;
constexpr std::size_t growth = 4;

}  // namespace

void StackCopy::prepare() {
    for (auto& piece : pieces_) {
        if (!piece.bytes) piece.bytes = std::make_unique<std::byte[]>(piece.wanted);
    }
}

void StackCopy::take(target::Memory& memory, const AddressSpace& space, Address stack_pointer) {
    // An epilogue's rules still name the slots that it has popped.
    pieces_.front().start = (stack_pointer - target::red_zone_size) & ~(page_size - 1);
    for (auto& piece : pieces_) fill(piece, memory, space);
    if (pieces_.front().size <= stack_pointer - pieces_.front().start) {
        pieces_.front().start = stack_pointer & ~(page_size - 1);
        fill(pieces_.front(), memory, space);
    }
    lacking_.reset();
}

void StackCopy::fill(Piece& piece, target::Memory& memory, const AddressSpace& space) {
    const auto size = std::min(piece.wanted, space.end_of_mapping(piece.start) - piece.start);
    if (!piece.bytes) piece.bytes = std::make_unique_for_overwrite<std::byte[]>(piece.wanted);
    piece.is_used = false;
    const std::span bytes(piece.bytes.get(), size);
    const target::Transfer whole{piece.start, bytes};
    piece.size = size;
    if (size == 0 || memory.read(std::span(&whole, 1)) == 1) return;

    std::vector<target::Transfer> pages;
    for (std::size_t offset = 0; offset + page_size <= size; offset += page_size)
        pages.push_back({piece.start + offset, bytes.subspan(offset, page_size)});
    piece.size = memory.read(pages) * page_size;
}

std::optional<std::uint64_t> StackCopy::word(Address address) {
    std::uint64_t value = 0;
    for (auto& piece : pieces_) {
        const auto offset = address - piece.start;
        if (offset >= piece.size || piece.size - offset < sizeof value) continue;
        std::memcpy(&value, &piece.bytes[offset], sizeof value);
        piece.is_used = true;
        return value;
    }
    if (!lacking_) lacking_ = address;
    return std::nullopt;
}

std::string_view StackCopy::bytes_of(AddressRange range) const {
    for (const auto& piece : pieces_) {
        const auto offset = range.start - piece.start;
        if (offset >= piece.size) continue;
        return {reinterpret_cast<const char*>(&piece.bytes[offset]),
                std::min(range.end - range.start, piece.size - offset)};
    }
    return {};
}

bool StackCopy::finish(bool fell_short) {
    const Address start = lacking_.value_or(0) & ~(page_size - 1);
    bool may_grow = fell_short && lacking_ && pieces_.size() < max_pieces;
    std::size_t total = 0;
    std::size_t wanted = first_size;
    for (auto& piece : pieces_) {
        if (piece.start == start && piece.size == 0) may_grow = false;  // It was tried, and cannot be read.
        if (start - piece.start < 2 * piece.wanted) wanted = std::min(piece.wanted * growth, max_piece_size);
        total += piece.size;
        piece.bytes.reset();
        piece.size = 0;
    }
    if (may_grow && total + wanted <= max_total_size) {
        pieces_.push_back({.start = start, .wanted = wanted});
        return true;
    }
    const auto unused = std::ranges::remove(pieces_.begin() + 1, pieces_.end(), false, &Piece::is_used);
    pieces_.erase(unused.begin(), unused.end());
    return false;
}

}  // namespace ranktop::native
