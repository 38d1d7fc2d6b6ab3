#include "node/comm/touched_memory.hpp"

#include <unistd.h>

#include <algorithm>

namespace ranktop::comm {
namespace {

using target::Address;
using target::Transfer;

constexpr std::size_t max_remembered_pages = 2048;
constexpr Address end_of_user_space = Address{1} << 56;
constexpr std::uint64_t present_or_swapped = std::uint64_t{3} << 62;

}  // namespace

PageMap::PageMap(const procfs::ProcessDir& process) : page_size_(::sysconf(_SC_PAGESIZE)) {
    if (auto file = Fd::open("pagemap", O_RDONLY, process.descriptor())) file_ = std::move(*file);
}

std::vector<Address> PageMap::touched(Address start, Address end) const {
    const Address first = start / page_size_;
    std::vector<std::uint64_t> entries((end + page_size_ - 1) / page_size_ - first);
    const auto size = ::pread(file_.get(), entries.data(), std::span(entries).size_bytes(),
                              static_cast<off_t>(first * sizeof(std::uint64_t)));
    entries.resize(std::max<ssize_t>(size, 0) / sizeof(std::uint64_t));
    std::vector<Address> pages;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if ((entries[i] & present_or_swapped) != 0) pages.push_back((first + i) * page_size_);
    }
    return pages;
}

std::size_t TouchedMemory::read(std::span<const Transfer> transfers) {
    // Readers follow the process's own pointers, so little is lost without the map.
    if (!pages_.exists()) return memory_.read(transfers);
    if (touched_.size() > max_remembered_pages) touched_.clear();
    std::vector<Transfer> parts;
    std::vector<std::size_t> ends;
    parts.reserve(transfers.size());
    ends.reserve(transfers.size());
    for (const auto& transfer : transfers) {
        if (transfer.from >= end_of_user_space) break;
        add_touched_parts(transfer, parts);
        ends.push_back(parts.size());
    }
    const auto done = memory_.read(parts);
    if (done < parts.size()) touched_.clear();
    return std::ranges::upper_bound(ends, done) - ends.begin();
}

void TouchedMemory::add_touched_parts(const Transfer& transfer, std::vector<Transfer>& parts) {
    const Address end = transfer.from + transfer.to.size();
    bool asked = false;
    bool continues = false;
    for (Address at = transfer.from; at < end;) {
        const Address page = at - at % pages_.page_size();
        if (!asked && !touched_.contains(page)) {
            for (const auto touched : pages_.touched(page, end)) touched_.insert(touched);
            asked = true;
        }
        const auto piece =
            transfer.to.subspan(at - transfer.from, std::min(end, page + pages_.page_size()) - at);
        const bool is_touched = touched_.contains(page);
        if (!is_touched)
            std::ranges::fill(piece, std::byte{});
        else if (continues)
            parts.back().to = {parts.back().to.data(), parts.back().to.size() + piece.size()};
        else
            parts.push_back({at, piece});
        continues = is_touched;
        at += piece.size();
    }
}

}  // namespace ranktop::comm
