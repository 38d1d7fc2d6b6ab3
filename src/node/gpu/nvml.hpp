#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ranktop::gpu {

struct PciInfo {
    std::array<char, 16> legacy_bus_id;
    unsigned domain, bus, device, device_id, subsystem_id;
    std::array<char, 32> bus_id;

    /// As the kernel writes it: `0000:3b:00.0`.
    [[nodiscard]] std::string address() const;
};

/// NVIDIA's management library, loaded at run time and never unloaded. With a sick GPU any call may block for
/// ever, so use it only on an Errand.
class Nvml {
public:
    using Device = void*;

    enum Status : int {
        success = 0,
        not_supported = 3,
        no_permission = 4,
        not_found = 6,
        too_small = 7,
        no_driver = 9,
        no_function = 13,
        gpu_lost = 15,
        reset_needed = 16,
        mismatch = 18,
    };

    struct Handle {
        unsigned index = 0;
        Device device = nullptr;  ///< Null unless `status` is success.
        Status status = success;
    };

    /// Nothing if this host has neither the library nor the driver. The error's code is ENODEV if the library
    /// is installed but there is no NVIDIA device, as on a CPU node that shares its image with GPU nodes.
    static Result<std::optional<Nvml>> load();

    /// The arguments must have exactly the types that the function takes.
    template <typename... Arguments>
    Status call(const char* name, Arguments... arguments) const {
        const auto function = reinterpret_cast<int (*)(Arguments...)>(find(name));
        return function == nullptr ? no_function : static_cast<Status>(function(arguments...));
    }

    /// Also those that are lost or may not be opened.
    [[nodiscard]] Result<std::vector<Handle>> devices() const;

    /// For calls such as `nvmlDeviceGetName`. Empty on failure.
    [[nodiscard]] std::string text(const char* name, Device device) const;

    /// Empty on failure.
    [[nodiscard]] std::string pci_address(Device device) const;

    /// `what` reads after "cannot": `list its GPUs`.
    [[nodiscard]] Error explain(std::string_view what, Status status) const;

private:
    explicit Nvml(void* library) : library_(library) {}
    [[nodiscard]] void* find(const char* name) const;

    void* library_;
};

}  // namespace ranktop::gpu
