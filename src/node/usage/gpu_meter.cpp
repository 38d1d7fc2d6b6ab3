#include "node/usage/gpu_meter.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "node/gpu/shares.hpp"

namespace ranktop::usage {
namespace {

using Trees = std::span<const GpuMeter::Tree>;

/// Unlike /proc, this also sees the processes that `hidepid` hides. No signal is sent.
bool exists(int pid) {
    return pid > 0 && (::kill(pid, 0) == 0 || errno == EPERM);
}

Duration earliest_start(Trees trees) {
    auto ticks = UINT64_MAX;
    for (const auto& tree : trees) {
        for (const auto& [id, meter] : tree.meter->members()) ticks = std::min(ticks, id.start_time);
    }
    return procfs::from_ticks(ticks);
}

gpu::Holder holder_of(const GpuMeter::Tree& tree) {
    // Under WSL a process reaches its GPU through other files.
    static const bool needs_device_files = ::access("/dev/nvidiactl", F_OK) == 0;
    gpu::Holder holder{.host_pids = tree.host_pids};
    for (auto& [id, meter] : tree.meter->members()) {
        const auto& files = meter.open_files();
        holder.pids.insert(id.pid);
        holder.minors.insert(files.nvidia_minors.begin(), files.nvidia_minors.end());
        if (needs_device_files && files.were_listed && files.nvidia_minors.empty())
            holder.bystanders.insert(id.pid);
    }
    return holder;
}

void add_nvidia(Trees trees, const gpu::Reading& reading, HostGpus& host) {
    host.problem = reading.problem;
    if (reading.devices.empty()) return;
    for (const auto& device : reading.devices) host.gpus.push_back(device.gpu);
    std::vector<gpu::Holder> holders;
    std::ranges::transform(trees, std::back_inserter(holders), holder_of);
    auto shares = gpu::share_out(reading, holders, exists);
    host.unmatched_processes = shares.unmatched_processes;
    for (std::size_t i = 0; i < trees.size(); ++i) *trees[i].shares = std::move(shares.by_holder[i]);
}

std::vector<gpu::DrmClient> drm_clients_of(const GpuMeter::Tree& tree) {
    std::vector<gpu::DrmClient> clients;
    for (auto& [id, meter] : tree.meter->members()) {
        for (const int descriptor : meter.open_files().drm) {
            const auto path = "/proc/" + std::to_string(id.pid) + "/fdinfo/" + std::to_string(descriptor);
            if (auto client = gpu::parse_drm_client(read_file(path, 1 << 16).value_or("")))
                clients.push_back(std::move(*client));
        }
    }
    return clients;
}

}  // namespace

std::shared_ptr<const HostGpus> GpuMeter::measure(Trees trees, Duration max_age, Deadline deadline) {
    if (trees.empty()) return nullptr;
    if (!nvidia_) nvidia_.emplace(earliest_start(trees));
    HostGpus host;
    add_nvidia(trees, nvidia_->look(max_age, deadline), host);
    add_drm(trees, host);
    if (host.gpus.empty() && !host.problem) return nullptr;
    return std::make_shared<const HostGpus>(std::move(host));
}

void GpuMeter::add_drm(Trees trees, HostGpus& host) {
    std::vector<std::vector<gpu::DrmClient>> clients;
    std::ranges::transform(trees, std::back_inserter(clients), drm_clients_of);
    const auto shares = drm_.measure(clients, Clock::now());
    for (std::size_t i = 0; i < trees.size(); ++i) {
        trees[i].shares->insert(trees[i].shares->end(), shares[i].begin(), shares[i].end());
        for (const auto& client : clients[i]) {
            if (std::ranges::count(host.gpus, SharedText(client.device), &Gpu::id) == 0)
                host.gpus.push_back(gpu::describe_drm_device(client));
        }
    }
}

}  // namespace ranktop::usage
