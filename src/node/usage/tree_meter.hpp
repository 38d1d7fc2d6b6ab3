#pragma once

#include <map>
#include <span>
#include <vector>

#include "node/usage/process_meter.hpp"

namespace ranktop::usage {

/// Measures a process together with its descendants.
class TreeMeter {
public:
    /// `members` starts with the root, and has parents before their children. Nothing if the root is gone.
    /// PSS, GPUs and evidence are left out.
    std::optional<Usage> measure(std::span<const ProcessId> members);

    /// Those that were alive at the last measurement.
    [[nodiscard]] std::map<ProcessId, ProcessMeter>& members() { return members_; }

    /// The counters of the rank and of the children that `rank` lists.
    std::vector<ProcessUsage> evidence(const Process& rank, TcpTraffic& traffic);

private:
    std::map<ProcessId, ProcessMeter> members_;
    Ledger ledger_;
};

}  // namespace ranktop::usage
