#include "node/gpu/nvml_faults.hpp"

#include "base/text.hpp"

namespace ranktop::gpu {
namespace {

using Kind = GpuFault::Kind;

// The other reasons, such as being idle or at the power cap, are part of normal work.
enum Slowdown : unsigned long long {
    hardware = 0x8,
    software_thermal = 0x20,
    hardware_thermal = 0x40,
    power_brake = 0x80,
};

constexpr int uncorrected_errors = 1;
constexpr int since_driver_load = 0;

std::optional<GpuFault> fatal_fault(Nvml::Status status) {
    if (status == Nvml::gpu_lost) return GpuFault{Kind::lost, "has fallen off the bus"};
    if (status == Nvml::reset_needed) return GpuFault{Kind::needs_reset, "needs a reset"};
    return std::nullopt;
}

std::optional<GpuFault> slowdown(unsigned long long reasons) {
    if ((reasons & (software_thermal | hardware_thermal)) != 0)
        return GpuFault{Kind::thermal_slowdown, "is slowed down because it is too hot"};
    if ((reasons & power_brake) != 0)
        return GpuFault{Kind::power_slowdown, "is slowed down by its power supply's brake"};
    if ((reasons & hardware) != 0)
        return GpuFault{Kind::power_slowdown, "is slowed down by its hardware, for power or heat"};
    return std::nullopt;
}

std::optional<GpuFault> row_remap(const Nvml& nvml, Nvml::Device device) {
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    if (nvml.call("nvmlDeviceGetRemappedRows", device, &corrected, &uncorrected, &pending, &failed) !=
        Nvml::success)
        return std::nullopt;
    if (failed != 0) return GpuFault{Kind::row_remap, "has failed to replace a bad row of its memory"};
    if (pending != 0) return GpuFault{Kind::row_remap, "needs a reset to replace a bad row of its memory"};
    return std::nullopt;
}

}  // namespace

std::vector<GpuFault> read_faults(const Nvml& nvml, Nvml::Handle handle) {
    if (const auto fault = fatal_fault(handle.status)) return {*fault};
    if (handle.device == nullptr) return {};

    unsigned long long reasons = 0;
    auto clock_status = nvml.call("nvmlDeviceGetCurrentClocksEventReasons", handle.device, &reasons);
    if (clock_status == Nvml::no_function)
        clock_status = nvml.call("nvmlDeviceGetCurrentClocksThrottleReasons", handle.device, &reasons);
    unsigned long long errors = 0;
    const auto ecc_status = nvml.call("nvmlDeviceGetTotalEccErrors", handle.device, uncorrected_errors,
                                      since_driver_load, &errors);
    for (const auto status : {clock_status, ecc_status}) {
        if (const auto fault = fatal_fault(status)) return {*fault};
    }

    std::vector<GpuFault> faults;
    if (ecc_status == Nvml::success && errors != 0 && errors != ~0ULL)
        faults.push_back({Kind::uncorrected_ecc, "has " + count_of(errors, "uncorrected ECC error")});
    if (const auto fault = row_remap(nvml, handle.device)) faults.push_back(*fault);
    if (const auto fault = slowdown(clock_status == Nvml::success ? reasons : 0)) faults.push_back(*fault);
    return faults;
}

}  // namespace ranktop::gpu
