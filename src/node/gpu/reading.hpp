#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/gpu.hpp"

namespace ranktop::gpu {

/// A process that uses a device.
struct Client {
    int pid = 0;  ///< As the driver knows it, which in a container need not be as we do.
    std::optional<std::uint64_t> memory_bytes;
    std::optional<double> percent;
    bool has_left = false;  ///< It was sampled at work, but is not listed.

    bool operator==(const Client&) const = default;
};

struct DeviceReading {
    Gpu gpu;
    std::optional<unsigned> minor;  ///< The N of /dev/nvidiaN.
    std::vector<Client> clients;
    bool lists_clients = false;    ///< Otherwise `clients` are those that it had when it last could.
    std::optional<Error> problem;  ///< Why it does not, unless a fault says that.
};

/// Keeps only what a device is and who held it.
inline DeviceReading without_figures(DeviceReading device) {
    device.gpu = {.id = device.gpu.id, .label = device.gpu.label, .name = device.gpu.name};
    for (auto& client : device.clients) client = {.pid = client.pid};
    device.lists_clients = false;
    return device;
}

/// One look at NVIDIA's driver.
struct Reading {
    std::vector<DeviceReading> devices;
    std::optional<Error> problem;
};

}  // namespace ranktop::gpu
