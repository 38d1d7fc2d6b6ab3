#include "node/gpu/shares.hpp"

#include <algorithm>

namespace ranktop::gpu {

Shares share_out(const Reading& reading, std::span<const Holder> holders,
                 const std::function<bool(int pid)>& exists) {
    Shares shares{.by_holder = std::vector<std::vector<GpuShare>>(holders.size())};
    // Any pid that we cannot see shows that the driver counts as the host does. Others then match ours by
    // chance.
    const bool pids_are_foreign = std::ranges::any_of(reading.devices, [&](const DeviceReading& device) {
        return std::ranges::any_of(device.clients, [&](const Client& client) { return !exists(client.pid); });
    });
    const auto holder_of = [&](int pid) {
        const auto named =
            std::ranges::find_if(holders, [&](const Holder& it) { return it.host_pids.contains(pid); });
        if (named != holders.end()) return named;
        return std::ranges::find_if(holders, [&](const Holder& it) {
            return it.pids.contains(pid) && !(pids_are_foreign && it.bystanders.contains(pid));
        });
    };

    std::set<int> unmatched;
    std::vector<const DeviceReading*> opaque;
    for (const auto& device : reading.devices) {
        bool is_opaque = !device.lists_clients;
        for (const auto& client : device.clients) {
            if (const auto holder = holder_of(client.pid); holder != holders.end()) {
                add_share(shares.by_holder[static_cast<std::size_t>(holder - holders.begin())],
                          {device.gpu.id, client.percent, client.memory_bytes});
            } else if (device.lists_clients && !client.has_left && !exists(client.pid)) {
                unmatched.insert(client.pid);
                is_opaque = true;
            }
        }
        if (is_opaque) opaque.push_back(&device);
    }
    shares.unmatched_processes = static_cast<int>(unmatched.size());

    for (std::size_t i = 0; i < holders.size(); ++i) {
        if (!shares.by_holder[i].empty() || holders[i].minors.empty()) continue;
        for (const auto* device : opaque) {
            if (!device->minor || holders[i].minors.contains(*device->minor))
                shares.by_holder[i].push_back({.gpu = device->gpu.id});
        }
    }
    return shares;
}

void add_share(std::vector<GpuShare>& shares, const GpuShare& more) {
    auto share = std::ranges::find(shares, more.gpu, &GpuShare::gpu);
    if (share == shares.end()) share = shares.insert(share, {.gpu = more.gpu});
    // Processes that run side by side, as under MPS, each count the same moments.
    if (more.percent) share->percent = std::min(share->percent.value_or(0) + *more.percent, 100.0);
    if (more.memory_bytes) share->memory_bytes = share->memory_bytes.value_or(0) + *more.memory_bytes;
}

}  // namespace ranktop::gpu
