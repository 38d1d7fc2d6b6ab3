#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "node/procfs/process_dir.hpp"

namespace ranktop::target {

/// An address in a target.
using Address = std::uint64_t;

/// Bytes of a target, and where to put them.
struct Transfer {
    Address from = 0;
    std::span<std::byte> to;
};

/// The memory of a target. It can only be read.
class Memory {
public:
    virtual ~Memory() = default;

    /// Copies in order, up to the first transfer that fails. Returns how many are complete.
    virtual std::size_t read(std::span<const Transfer> transfers) = 0;
};

/// The memory of a live process, which must outlive this. A read blocks while the process holds its memory
/// map locked.
class ProcessMemory final : public Memory {
public:
    explicit ProcessMemory(const procfs::ProcessDir& process) : process_(&process) {}

    std::size_t read(std::span<const Transfer> transfers) override;

    /// Whether the kernel denied the last read, as opposed to finding nothing at the address.
    [[nodiscard]] bool refused() const { return refused_; }

private:
    std::size_t read_through_file(std::span<const Transfer> transfers);

    const procfs::ProcessDir* process_;
    Fd file_;  ///< /proc/PID/mem, where a sandbox filters process_vm_readv.
    bool refused_ = false;
};

}  // namespace ranktop::target
