#pragma once

#include <unordered_set>
#include <vector>

#include "node/target/memory.hpp"

namespace ranktop::comm {

/// The memory of a live process, without ever making the kernel map a page for it: one that the process has
/// not touched reads as zeros. The process must outlive this.
class TouchedMemory final : public target::Memory {
public:
    explicit TouchedMemory(const procfs::ProcessDir& process);

    std::size_t read(std::span<const target::Transfer> transfers) override;

    /// The starts of the pages in a range that the process has touched. None if the kernel does not tell.
    [[nodiscard]] std::vector<target::Address> touched_pages(target::Address start,
                                                             target::Address end) const;

    [[nodiscard]] bool refused() const { return memory_.refused(); }

private:
    /// Adds the parts of a transfer that lie in touched pages, and zeroes the rest.
    void add_touched_parts(const target::Transfer& transfer, std::vector<target::Transfer>& parts);

    target::ProcessMemory memory_;
    Fd page_map_;
    target::Address page_size_;
    std::unordered_set<target::Address> touched_;
};

}  // namespace ranktop::comm
