#include "node/gpu/nvml.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>

#include <fmt/core.h>

#include "base/fd.hpp"

namespace ranktop::gpu {
namespace {

constexpr const char* library_name = "libnvidia-ml.so.1";
constexpr unsigned max_devices = 256;

bool has_nvidia_device() {
    glob_t vendors{};
    ::glob("/sys/bus/pci/devices/*/vendor", GLOB_NOSORT, nullptr, &vendors);
    const bool found = std::ranges::any_of(
        std::span(vendors.gl_pathv, vendors.gl_pathc),
        [](const char* path) { return read_file(path, 64).value_or("").starts_with("0x10de"); });
    ::globfree(&vendors);
    return found;
}

Result<std::optional<Nvml>> without_library(std::string_view reason) {
    if (!reason.starts_with(fmt::format("{}: cannot open shared object file", library_name)))
        return fail(fmt::format("NVIDIA's library is broken: {}", reason),
                    "ask the administrator to reinstall the driver");
    if (::access("/dev/nvidiactl", F_OK) != 0) return std::nullopt;
    return fail(fmt::format("NVIDIA's driver is loaded, but {} cannot be found", library_name),
                "add its folder to LD_LIBRARY_PATH; give a container the driver's utility libraries");
}

}  // namespace

std::string PciInfo::address() const {
    return fmt::format("{:04x}:{:02x}:{:02x}.0", domain, bus, device);
}

Result<std::optional<Nvml>> Nvml::load() {
    void* library = ::dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return without_library(::dlerror());
    const Nvml nvml(library);
    auto status = nvml.call("nvmlInit_v2");
    if (status == no_function) status = nvml.call("nvmlInit");
    if (status == success) return nvml;
    auto error = nvml.explain("start", status);
    if (status == no_driver && !has_nvidia_device()) {
        error.remedy = "no NVIDIA device is to be seen on this host, so that may be as it should";
        error.code = ENODEV;
    }
    return std::unexpected(std::move(error));
}

Result<std::vector<Nvml::Handle>> Nvml::devices() const {
    unsigned count = 0;
    auto status = call("nvmlDeviceGetCount_v2", &count);
    if (status == no_function) status = call("nvmlDeviceGetCount", &count);
    if (status != success) return std::unexpected(explain("list its GPUs", status));
    std::vector<Handle> handles(std::min(count, max_devices));
    for (unsigned index = 0; index < handles.size(); ++index) {
        Device device = nullptr;
        status = call("nvmlDeviceGetHandleByIndex_v2", index, &device);
        if (status == no_function) status = call("nvmlDeviceGetHandleByIndex", index, &device);
        handles[index] = {index, status == success ? device : nullptr, status};
    }
    return handles;
}

std::string Nvml::text(const char* name, Device device) const {
    std::array<char, 128> buffer{};
    if (call(name, device, buffer.data(), unsigned{buffer.size() - 1}) != success) return {};
    return buffer.data();
}

std::string Nvml::pci_address(Device device) const {
    PciInfo info{};
    if (call("nvmlDeviceGetPciInfo_v3", device, &info) != success) return {};
    return info.address();
}

Error Nvml::explain(std::string_view what, Status status) const {
    const auto error = [&](std::string_view why, const char* remedy) {
        return Error{.cause = fmt::format("NVIDIA's driver is broken and cannot {}: {} (NVML error {})", what,
                                          why, static_cast<int>(status)),
                     .remedy = remedy};
    };
    switch (status) {
        case no_driver: return error("its kernel module is not loaded", "tell the administrator");
        case mismatch:
            return error("its library and its kernel module are of different versions",
                         "the host needs a reboot after an upgrade; in a container, use the host's library");
        case gpu_lost: return error("a GPU has fallen off the bus", "the host needs a reboot");
        case reset_needed: return error("a GPU needs a reset", "tell the administrator");
        case no_function:
            return error("its library lacks the call", "check which libnvidia-ml.so.1 is found first");
        case not_supported:
            return {.cause = fmt::format("NVIDIA's driver cannot {} on this system (NVML error 3)", what),
                    .remedy = "go by the figures of the whole GPU",
                    .code = ENOTSUP};
        case no_permission:
            return {.cause = fmt::format("NVIDIA's driver may not be used: cannot {} (NVML error 4)", what),
                    .remedy = "check the permissions of /dev/nvidiactl, and that the job was given GPUs",
                    .code = EACCES};
        default: break;
    }
    const auto describe = reinterpret_cast<const char* (*)(int)>(find("nvmlErrorString"));
    const char* words = describe == nullptr ? nullptr : describe(status);
    return error(words == nullptr ? "it gives no reason" : words, "see what nvidia-smi says on that host");
}

void* Nvml::find(const char* name) const {
    return ::dlsym(library_, name);
}

}  // namespace ranktop::gpu
