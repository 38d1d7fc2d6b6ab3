// The fake's devices: what they are, what they use and what ails them.
#include <cstdio>
#include <set>

#include "state.hpp"

namespace {

std::vector<fake::Entry> instances_of(nvmlDevice_t device) {
    auto instances = fake::entries("instance");
    std::erase_if(instances, [&](const fake::Entry& instance) { return instance.device != device; });
    return instances;
}

std::set<nvmlDevice_t> registered;
std::size_t events_given = 0;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
nvmlReturn_t nvmlInit_v2() {
    return fake::enter(__func__, nullptr);
}

const char* nvmlErrorString(nvmlReturn_t /*result*/) {
    return "Unknown Error";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
    FAKE_ENTER(nullptr);
    *count = static_cast<unsigned>(fake::entries("device").size());
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
    const auto devices = fake::entries("device");
    if (index >= devices.size()) return NVML_ERROR_INVALID_ARGUMENT;
    FAKE_ENTER(devices[index].handle);
    *device = devices[index].handle;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
    FAKE_ENTER(device);
    return fake::copy_text(fake::setting(device, "name"), name, length);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
    FAKE_ENTER(device);
    return fake::copy_text(fake::setting(device, "uuid"), uuid, length);
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned* minor) {
    FAKE_ENTER(device);
    return fake::give(device, "minor", minor);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
    FAKE_ENTER(device);
    *pci = {};
    const auto status = fake::give(device, "bus", &pci->bus);
    std::snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, pci->domain, pci->bus,
                  pci->device);
    return status;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
    FAKE_ENTER(device);
    if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    memory->used = fake::number(device, "used").value_or(0);
    memory->reserved = fake::number(device, "reserved").value_or(0);
    const auto status = fake::give(device, "total", &memory->total);
    memory->free = memory->total - memory->used - memory->reserved;
    return status;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
    FAKE_ENTER(device);
    memory->used = fake::number(device, "used").value_or(0) + fake::number(device, "reserved").value_or(0);
    const auto status = fake::give(device, "total", &memory->total);
    memory->free = memory->total - memory->used;
    return status;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* utilization) {
    FAKE_ENTER(device);
    utilization->memory = 1;
    return fake::give(device, "use", &utilization->gpu);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
    FAKE_ENTER(device);
    *current = *pending = instances_of(device).empty() ? NVML_DEVICE_MIG_DISABLE : NVML_DEVICE_MIG_ENABLE;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
    FAKE_ENTER(device);
    *count = 7;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* instance) {
    FAKE_ENTER(device);
    const auto instances = instances_of(device);
    if (index >= instances.size()) return NVML_ERROR_NOT_FOUND;
    *instance = instances[index].handle;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long* reasons) {
    FAKE_ENTER(device);
    return fake::give(device, "slowdown", reasons);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* reasons) {
    FAKE_ENTER(device);
    return fake::give(device, "slowdown", reasons);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long* count) {
    FAKE_ENTER(device);
    const bool is_current_damage = type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED && counter == NVML_VOLATILE_ECC;
    *count = is_current_damage ? fake::number(device, "ecc_errors").value_or(0) : 1000;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrected, unsigned* uncorrected,
                                       unsigned* pending, unsigned* failed) {
    FAKE_ENTER(device);
    *corrected = *uncorrected = 1;
    *pending = fake::setting(device, "remap") == "pending" ? 1 : 0;
    *failed = fake::setting(device, "remap") == "failed" ? 1 : 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
    FAKE_ENTER(nullptr);
    *set = reinterpret_cast<nvmlEventSet_t>(&registered);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types, nvmlEventSet_t /*set*/) {
    FAKE_ENTER(device);
    if ((types & nvmlEventTypeXidCriticalError) != 0) registered.insert(device);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t /*set*/, nvmlEventData_t* data, unsigned /*timeout*/) {
    FAKE_ENTER(nullptr);
    for (const auto events = fake::entries("xid"); events_given < events.size();) {
        const auto& event = events[events_given++];
        if (!registered.contains(event.device)) continue;
        *data = {event.device, nvmlEventTypeXidCriticalError, event.number("number"), ~0U, ~0U};
        return NVML_SUCCESS;
    }
    return NVML_ERROR_TIMEOUT;
}
// NOLINTEND(readability-identifier-naming)
