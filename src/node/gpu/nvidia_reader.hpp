#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/clock.hpp"
#include "node/gpu/nvml.hpp"
#include "node/gpu/reading.hpp"
#include "node/gpu/xid.hpp"

namespace ranktop::gpu {

/// Reads all of a host's NVIDIA devices again and again. Like NVML, it may block for ever.
class NvidiaReader {
public:
    /// Xids from before `job_start`, which counts from boot, are not this job's concern.
    NvidiaReader(Nvml nvml, Duration job_start);

    /// A device that is split by MIG is given as its instances, each with the device's faults.
    Reading read();

private:
    /// What outlasts a device's failure.
    struct Known {
        Nvml::Device device = nullptr;
        std::string pci_address;
        std::optional<unsigned> minor;
        std::set<unsigned> xids;
        std::vector<DeviceReading> readings;
    };

    void meet(Nvml::Device device, Known& known);
    void collect_xids();
    [[nodiscard]] std::vector<DeviceReading> read_device(Nvml::Handle handle) const;
    [[nodiscard]] DeviceReading read_unit(Nvml::Device unit, std::string label) const;
    void add_use(Nvml::Device device, DeviceReading& reading) const;

    Nvml nvml_;
    void* events_ = nullptr;
    std::vector<LoggedXid> logged_xids_;
    std::map<unsigned, Known> known_;
    WallClock::time_point last_read_ = WallClock::now();
};

}  // namespace ranktop::gpu
