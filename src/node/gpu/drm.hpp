#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"

// GPUs of AMD, Intel and others, whose drivers tell of each open file in /proc/PID/fdinfo.
namespace ranktop::gpu {

struct DrmEngine {
    std::uint64_t busy = 0;              ///< Nanoseconds, or cycles where `total` is given.
    std::optional<std::uint64_t> total;  ///< Cycles that have passed.
    std::uint64_t capacity = 1;          ///< How many engines of this kind there are.
};

struct DrmClient {
    std::string driver;
    std::string device;  ///< Its PCI address, or else the driver's name.
    std::uint64_t id = 0;
    std::optional<std::uint64_t>
        memory_bytes;  ///< On the device. Nothing for a GPU that has none of its own.
    std::map<std::string, DrmEngine> engines;
};

/// Nothing if the driver keeps no figures there.
std::optional<DrmClient> parse_drm_client(std::string_view fdinfo);

/// The device of a client, with what `devices_folder` says of it.
Gpu describe_drm_device(const DrmClient& client, const std::string& devices_folder = "/sys/bus/pci/devices");

class DrmMeter {
public:
    /// The shares of each rank, from the clients that its processes have open. A client that several have
    /// open counts for the first. Use is that of the busiest kind of engine since the last call.
    std::vector<std::vector<GpuShare>> measure(std::span<const std::vector<DrmClient>> ranks,
                                               Clock::time_point now);

private:
    std::map<std::pair<std::string, std::uint64_t>, DrmClient> clients_;
    Clock::time_point measured_at_;
};

}  // namespace ranktop::gpu
