#pragma once

// A stand-in for libnvidia-ml.so.1, built against NVIDIA's own header. At each call it reads the file that
// FAKE_NVML names; tests/support/fake_nvml.py describes that.
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fake {

/// One line of the file.
struct Entry {
    std::string kind;
    std::map<std::string, std::string> settings;
    nvmlDevice_t handle = nullptr;  ///< Of the device or instance that it is, or that it follows.
    nvmlDevice_t device = nullptr;  ///< Of the physical device.

    [[nodiscard]] unsigned long long number(const std::string& key, unsigned long long otherwise = 0) const;
};

std::vector<Entry> entries(const std::string& kind);

/// A setting of the `system` line.
std::optional<std::string> setting(const std::string& key);
std::optional<std::string> setting(nvmlDevice_t handle, const std::string& key);
std::optional<unsigned long long> number(nvmlDevice_t handle, const std::string& key);

template <typename Number>
nvmlReturn_t give(nvmlDevice_t device, const char* key, Number* value) {
    const auto found = number(device, key);
    if (found) *value = static_cast<Number>(*found);
    return found ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t copy_text(const std::optional<std::string>& text, char* buffer, unsigned size);

/// Hangs or fails if the file says so. `handle` may be null.
nvmlReturn_t enter(const std::string& function, nvmlDevice_t handle);

}  // namespace fake

#define FAKE_ENTER(handle) \
    if (const auto status = fake::enter(__func__, handle); status != NVML_SUCCESS) return status
