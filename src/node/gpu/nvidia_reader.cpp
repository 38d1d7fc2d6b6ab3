#include "node/gpu/nvidia_reader.hpp"

#include <algorithm>

#include "node/gpu/nvml_clients.hpp"
#include "node/gpu/nvml_faults.hpp"

namespace ranktop::gpu {
namespace {

/// The driver samples use about this often, so a shorter window may hold no sample of a busy process.
constexpr std::chrono::seconds min_use_window{1};

constexpr unsigned long long xid_events = 0x8;
constexpr int max_events_per_read = 256;
constexpr std::size_t max_xids_per_device = 8;
constexpr unsigned max_mig_instances = 64;

struct Memory {
    unsigned long long total, free, used;
};

struct MemoryV2 {
    unsigned version = sizeof(MemoryV2) | 2U << 24;
    unsigned long long total, reserved, free, used;
};

struct Utilization {
    unsigned kernels, memory;
};

struct Event {
    Nvml::Device device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
};

std::optional<std::uint64_t> if_available(unsigned long long amount) {
    return amount == ~0ULL ? std::nullopt : std::optional<std::uint64_t>(amount);
}

/// The older call counts what the driver reserves as used.
void add_memory(const Nvml& nvml, Nvml::Device unit, Gpu& gpu) {
    Memory memory{};
    if (MemoryV2 newer{}; nvml.call("nvmlDeviceGetMemoryInfo_v2", unit, &newer) == Nvml::success)
        memory = {newer.total, newer.free, newer.used};
    else if (nvml.call("nvmlDeviceGetMemoryInfo", unit, &memory) != Nvml::success)
        return;
    gpu.memory_used_bytes = if_available(memory.used);
    gpu.memory_total_bytes = if_available(memory.total);
}

std::map<unsigned, Nvml::Device> mig_instances(const Nvml& nvml, Nvml::Device device) {
    unsigned mode = 0;
    unsigned pending_mode = 0;
    unsigned count = 0;
    if (nvml.call("nvmlDeviceGetMigMode", device, &mode, &pending_mode) != Nvml::success || mode == 0 ||
        nvml.call("nvmlDeviceGetMaxMigDeviceCount", device, &count) != Nvml::success)
        return {};
    std::map<unsigned, Nvml::Device> instances;
    for (unsigned index = 0; index < std::min(count, max_mig_instances); ++index) {
        Nvml::Device instance = nullptr;
        if (nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", device, index, &instance) == Nvml::success)
            instances.emplace(index, instance);
    }
    return instances;
}

bool is_out_of_order(const std::vector<GpuFault>& faults) {
    return !faults.empty() && (faults.front().kind == GpuFault::Kind::lost ||
                               faults.front().kind == GpuFault::Kind::needs_reset);
}

}  // namespace

NvidiaReader::NvidiaReader(Nvml nvml, Duration job_start) : nvml_(nvml), logged_xids_(read_logged_xids()) {
    std::erase_if(logged_xids_, [&](const LoggedXid& xid) { return xid.since_boot < job_start; });
    if (nvml_.call("nvmlEventSetCreate", &events_) != Nvml::success) events_ = nullptr;
}

Reading NvidiaReader::read() {
    const auto handles = nvml_.devices();
    if (!handles) return {.problem = handles.error()};
    for (const auto& handle : *handles) {
        if (auto& known = known_[handle.index]; handle.device != nullptr && known.device == nullptr)
            meet(handle.device, known);
    }
    collect_xids();

    Reading reading;
    for (const auto& handle : *handles) {
        auto& known = known_[handle.index];
        auto faults = read_faults(nvml_, handle);
        if (is_out_of_order(faults) && !known.readings.empty()) {
            for (auto& device : known.readings) device = without_figures(std::move(device));
        } else if (handle.device != nullptr || !faults.empty()) {
            known.readings = read_device(handle);
        } else {
            // The count includes devices that belong to other jobs.
            if (handle.status != Nvml::no_permission)
                reading.problem = nvml_.explain("open GPU " + std::to_string(handle.index), handle.status);
            continue;
        }
        std::ranges::transform(known.xids, std::back_inserter(faults), xid_fault);
        for (auto device : known.readings) {
            if (!reading.problem) reading.problem = device.problem;
            device.minor = known.minor;
            device.gpu.faults = faults;
            reading.devices.push_back(std::move(device));
        }
    }
    last_read_ = WallClock::now();
    return reading;
}

void NvidiaReader::meet(Nvml::Device device, Known& known) {
    known.device = device;
    known.pci_address = nvml_.pci_address(device);
    if (unsigned minor = 0; nvml_.call("nvmlDeviceGetMinorNumber", device, &minor) == Nvml::success)
        known.minor = minor;
    if (events_ != nullptr) nvml_.call("nvmlDeviceRegisterEvents", device, xid_events, events_);
    for (const auto& xid : logged_xids_) {
        if (known.pci_address.starts_with(xid.pci_slot + ".") && known.xids.size() < max_xids_per_device)
            known.xids.insert(xid.number);
    }
}

void NvidiaReader::collect_xids() {
    for (int i = 0; events_ != nullptr && i < max_events_per_read; ++i) {
        Event event{};
        auto status = nvml_.call("nvmlEventSetWait_v2", events_, &event, 0U);
        if (status == Nvml::no_function) status = nvml_.call("nvmlEventSetWait", events_, &event, 0U);
        if (status != Nvml::success) return;
        for (auto& [index, known] : known_) {
            if (known.device == event.device && event.type == xid_events &&
                known.xids.size() < max_xids_per_device)
                known.xids.insert(static_cast<unsigned>(event.data));
        }
    }
}

std::vector<DeviceReading> NvidiaReader::read_device(Nvml::Handle handle) const {
    const auto label = std::to_string(handle.index);
    if (handle.device == nullptr) return {{.gpu = {.id = "nvidia" + label, .label = label}}};
    std::vector<DeviceReading> units;
    for (const auto& [index, instance] : mig_instances(nvml_, handle.device))
        units.push_back(read_unit(instance, label + "/" + std::to_string(index)));
    if (units.empty()) add_use(handle.device, units.emplace_back(read_unit(handle.device, label)));
    return units;
}

DeviceReading NvidiaReader::read_unit(Nvml::Device unit, std::string label) const {
    DeviceReading reading{.gpu = {.id = nvml_.text("nvmlDeviceGetUUID", unit),
                                  .label = std::move(label),
                                  .name = nvml_.text("nvmlDeviceGetName", unit)}};
    if (reading.gpu.id.empty()) reading.gpu.id = "nvidia" + reading.gpu.label;
    add_memory(nvml_, unit, reading.gpu);
    if (auto clients = list_clients(nvml_, unit)) {
        reading.clients = std::move(*clients);
        reading.lists_clients = true;
    } else if (clients.error() != Nvml::gpu_lost && clients.error() != Nvml::reset_needed) {
        reading.problem = nvml_.explain("list the processes of GPU " + reading.gpu.label, clients.error());
    }
    return reading;
}

void NvidiaReader::add_use(Nvml::Device device, DeviceReading& reading) const {
    if (Utilization use{};
        nvml_.call("nvmlDeviceGetUtilizationRates", device, &use) == Nvml::success && use.kernels <= 100)
        reading.gpu.percent = use.kernels;
    if (reading.clients.empty()) return;
    auto by_pid = read_client_use(nvml_, device, std::min(last_read_, WallClock::now() - min_use_window));
    if (!by_pid) return;
    const bool has_samples = !by_pid->empty();
    for (auto& client : reading.clients) {
        if (const auto sample = by_pid->extract(client.pid)) client.percent = sample.mapped();
    }
    // No sample means idle, unless the device's work is unaccounted for. In containers, some drivers list a
    // process by its inner pid and without memory, and sample it by the outer one.
    const bool is_accounted_for = has_samples || reading.gpu.percent.value_or(0) == 0;
    for (auto& client : reading.clients) {
        const bool may_have_other_pid = !client.memory_bytes && !by_pid->empty();
        if (!client.percent && is_accounted_for && !may_have_other_pid) client.percent = 0;
    }
    for (const auto& [pid, percent] : *by_pid)
        reading.clients.push_back({.pid = pid, .percent = percent, .has_left = true});
}

}  // namespace ranktop::gpu
