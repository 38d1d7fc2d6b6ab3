#pragma once

#include <unordered_set>
#include <vector>

#include "node/target/memory.hpp"

namespace ranktop::comm {

/// Tells which pages a process has touched.
class PageMap {
public:
    explicit PageMap(const procfs::ProcessDir& process);

    /// Some sandboxes have none.
    [[nodiscard]] bool exists() const { return static_cast<bool>(file_); }
    [[nodiscard]] target::Address page_size() const { return page_size_; }

    /// The starts of those in a range.
    [[nodiscard]] std::vector<target::Address> touched(target::Address start, target::Address end) const;

private:
    Fd file_;
    target::Address page_size_;
};

/// The memory of a live process, without ever making the kernel map a page for it: one that the process has
/// not touched reads as zeros. The process must outlive this.
class TouchedMemory final : public target::Memory {
public:
    explicit TouchedMemory(const procfs::ProcessDir& process) : memory_(process), pages_(process) {}

    std::size_t read(std::span<const target::Transfer> transfers) override;

private:
    /// Adds the parts of a transfer that lie in touched pages, and zeroes the rest.
    void add_touched_parts(const target::Transfer& transfer, std::vector<target::Transfer>& parts);

    target::ProcessMemory memory_;
    PageMap pages_;
    std::unordered_set<target::Address> touched_;
};

}  // namespace ranktop::comm
