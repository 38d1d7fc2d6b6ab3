// The fake's processes, in records of each size that drivers have written.
#include <algorithm>

#include "state.hpp"

namespace {

constexpr auto not_available = static_cast<unsigned long long>(NVML_VALUE_NOT_AVAILABLE);

static_assert(sizeof(nvmlProcessInfo_v1_t) == 16 && sizeof(nvmlProcessInfo_v2_t) == 24 &&
              sizeof(nvmlProcessDetail_v1_t) == 32);

unsigned record_size() {
    return static_cast<unsigned>(std::stoi(fake::setting("record").value_or("24")));
}

template <typename Record>
nvmlReturn_t list(nvmlDevice_t device, const std::string& kind, unsigned* count, Record* records) {
    auto processes = fake::entries("process");
    std::erase_if(processes, [&](fake::Entry& process) {
        const auto& kinds = process.settings.try_emplace("lists", "compute").first->second;
        return process.handle != device || !kinds.contains(kind);
    });
    const auto room = *count;
    *count = static_cast<unsigned>(processes.size());
    if (room < processes.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
    for (const auto& process : processes) {
        Record record{};
        record.pid = static_cast<unsigned>(process.number("pid"));
        record.usedGpuMemory = process.number("memory", not_available);
        if constexpr (requires { record.gpuInstanceId; }) {
            const bool in_instance = process.handle != process.device;
            record.gpuInstanceId = in_instance ? 1 : ~0U;
            record.computeInstanceId = in_instance ? 0 : ~0U;
        }
        *records++ = record;
    }
    return NVML_SUCCESS;
}

nvmlReturn_t list_newest(nvmlDevice_t device, const std::string& kind, unsigned* count,
                         nvmlProcessInfo_t* records) {
    if (record_size() == sizeof(nvmlProcessInfo_v1_t)) return NVML_ERROR_FUNCTION_NOT_FOUND;
    if (record_size() == sizeof(nvmlProcessInfo_t)) return list(device, kind, count, records);
    return list(device, kind, count, reinterpret_cast<nvmlProcessDetail_v1_t*>(records));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t* records) {
    FAKE_ENTER(device);
    return list_newest(device, "compute", count, records);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                      nvmlProcessInfo_t* records) {
    FAKE_ENTER(device);
    return list_newest(device, "graphics", count, records);
}

nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                        nvmlProcessInfo_t* records) {
    FAKE_ENTER(device);
    return list_newest(device, "mps", count, records);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_v2_t* records) {
    FAKE_ENTER(device);
    return list_newest(device, "compute", count, records);
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned* count,
                                                  nvmlProcessInfo_v1_t* records) {
    FAKE_ENTER(device);
    return list(device, "compute", count, records);
}

nvmlReturn_t nvmlDeviceGetProcessUtilization(nvmlDevice_t device, nvmlProcessUtilizationSample_t* samples,
                                             unsigned* count, unsigned long long last_seen) {
    FAKE_ENTER(device);
    if (!fake::setting(device, "use")) return NVML_ERROR_NOT_SUPPORTED;
    auto busy = fake::entries("process");
    std::erase_if(busy, [&](const fake::Entry& process) {
        return process.handle != device || process.number("use") == 0;
    });
    const auto room = *count;
    *count = static_cast<unsigned>(busy.size());
    if (busy.empty()) return NVML_ERROR_NOT_FOUND;
    if (room < busy.size()) return NVML_ERROR_INSUFFICIENT_SIZE;
    std::ranges::transform(busy, samples, [&](const fake::Entry& process) {
        return nvmlProcessUtilizationSample_t{static_cast<unsigned>(process.number("pid")),
                                              last_seen + 1,
                                              static_cast<unsigned>(process.number("use")),
                                              1,
                                              2,
                                              3};
    });
    return NVML_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
