// The fake's versions, fittings and links, which only `probe` asks for. Its settings:
//
//     system  driver= cuda=12040
//     device  vbios= capability=90 ecc=0|1 persistence=0|1 milliwatts= width= max_width=
//             nvlinks=BUS,BUS,... (the far end of each link) path=LEVEL (to other devices without links)
#include <algorithm>
#include <sstream>

#include "state.hpp"

namespace {

std::vector<unsigned> link_ends(nvmlDevice_t device) {
    std::istringstream list(fake::setting(device, "nvlinks").value_or(""));
    std::vector<unsigned> buses;
    for (std::string bus; std::getline(list, bus, ',');) buses.push_back(std::stoul(bus));
    return buses;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
    FAKE_ENTER(nullptr);
    return fake::copy_text(fake::setting("driver"), version, length);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int* version) {
    FAKE_ENTER(nullptr);
    const auto text = fake::setting("cuda");
    if (text) *version = std::stoi(*text);
    return text ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char* version, unsigned length) {
    FAKE_ENTER(device);
    return fake::copy_text(fake::setting(device, "vbios"), version, length);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
    FAKE_ENTER(device);
    int capability = 0;
    const auto status = fake::give(device, "capability", &capability);
    *major = capability / 10;
    *minor = capability % 10;
    return status;
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t* current,
                                  nvmlEnableState_t* pending) {
    FAKE_ENTER(device);
    fake::give(device, "ecc", pending);
    return fake::give(device, "ecc", current);
}

nvmlReturn_t nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t* mode) {
    FAKE_ENTER(device);
    return fake::give(device, "persistence", mode);
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned* limit) {
    FAKE_ENTER(device);
    return fake::give(device, "milliwatts", limit);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* width) {
    FAKE_ENTER(device);
    return fake::give(device, "width", width);
}

nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned* width) {
    FAKE_ENTER(device);
    return fake::give(device, "max_width", width);
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link, nvmlEnableState_t* active) {
    FAKE_ENTER(device);
    if (link >= NVML_NVLINK_MAX_LINKS) return NVML_ERROR_INVALID_ARGUMENT;
    *active = link < link_ends(device).size() ? NVML_FEATURE_ENABLED : NVML_FEATURE_DISABLED;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned link, nvmlPciInfo_t* pci) {
    FAKE_ENTER(device);
    *pci = {};
    pci->bus = link_ends(device).at(link);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTopologyCommonAncestor(nvmlDevice_t one, nvmlDevice_t other,
                                                 nvmlGpuTopologyLevel_t* level) {
    FAKE_ENTER(one);
    *level = static_cast<nvmlGpuTopologyLevel_t>(
        std::max(fake::number(one, "path").value_or(0), fake::number(other, "path").value_or(0)));
    return NVML_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
