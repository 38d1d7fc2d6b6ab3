#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "model/gpu.hpp"

// An Xid is an error that NVIDIA's driver reports by number.
namespace ranktop::gpu {

struct LoggedXid {
    Duration since_boot{};
    std::string pci_slot;  ///< The address without its function: `0000:3b:00`.
    unsigned number = 0;

    bool operator==(const LoggedXid&) const = default;
};

/// Parses one record of /dev/kmsg.
std::optional<LoggedXid> parse_xid_record(std::string_view record);

GpuFault xid_fault(unsigned number);

/// NVML tells only of Xids that come while we listen. Earlier ones are in the kernel's log, where a site lets
/// its users read that.
std::vector<LoggedXid> read_logged_xids();

}  // namespace ranktop::gpu
