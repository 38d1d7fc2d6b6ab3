#include "node/gpu/nvml_clients.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace ranktop::gpu {
namespace {

constexpr unsigned first_capacity = 128;
constexpr unsigned max_capacity = 1U << 16;
constexpr unsigned max_pid = 1U << 22;

/// How every version of the process record starts.
struct RecordHead {
    unsigned pid;
    unsigned long long memory;
};

/// Early 535 drivers write records of this size through the call that should give 24 bytes.
using LongestRecord = std::array<char, 32>;

struct ListCall {
    const char* suffix;
    std::size_t record_size, other_record_size;
};

constexpr std::array list_calls{ListCall{"_v3", 24, sizeof(LongestRecord)},
                                ListCall{"_v2", 24, sizeof(LongestRecord)}, ListCall{"", 16, 24}};

struct UseSample {
    unsigned pid;
    unsigned long long time;
    unsigned kernels, memory, encoder, decoder;
};

/// Calls `fill(items, &count)` with more room until that is enough, as processes may start meanwhile.
template <typename Item, typename Fill>
Nvml::Status fetch(std::vector<Item>& items, Fill fill) {
    for (unsigned capacity = first_capacity; capacity <= max_capacity;) {
        items.assign(capacity, Item{});
        unsigned count = capacity;
        const auto status = fill(items.data(), &count);
        items.resize(status == Nvml::success ? std::min(count, capacity) : 0);
        if (status != Nvml::too_small) return status;
        capacity = 2 * std::clamp(count, capacity, max_capacity);
    }
    return Nvml::too_small;
}

std::vector<RecordHead> heads_of(const std::vector<LongestRecord>& buffer, std::size_t record_size) {
    std::vector<RecordHead> heads(buffer.size());
    const auto* bytes = reinterpret_cast<const char*>(buffer.data());
    for (std::size_t i = 0; i < heads.size(); ++i)
        std::memcpy(&heads[i], bytes + i * record_size, sizeof(RecordHead));
    return heads;
}

/// No version number tells the sizes apart for sure. Read with the wrong one, a pid falls on a field that
/// holds zero, all ones or an amount of memory.
std::vector<RecordHead> decode(const std::vector<LongestRecord>& buffer, const ListCall& call) {
    const auto sound_records = [](const std::vector<RecordHead>& heads) {
        return std::ranges::count_if(heads,
                                     [](RecordHead head) { return head.pid > 0 && head.pid <= max_pid; });
    };
    auto usual = heads_of(buffer, call.record_size);
    auto other = heads_of(buffer, call.other_record_size);
    return sound_records(other) > sound_records(usual) ? other : usual;
}

std::expected<std::vector<RecordHead>, Nvml::Status> list_kind(const Nvml& nvml, Nvml::Device device,
                                                               std::string_view kind) {
    for (const auto& call : list_calls) {
        const auto name =
            std::string("nvmlDeviceGet").append(kind).append("RunningProcesses").append(call.suffix);
        std::vector<LongestRecord> buffer;
        const auto status = fetch(buffer, [&](void* records, unsigned* count) {
            return nvml.call(name.c_str(), device, count, records);
        });
        if (status == Nvml::success) return decode(buffer, call);
        if (status != Nvml::no_function) return std::unexpected(status);
    }
    return std::unexpected(Nvml::no_function);
}

}  // namespace

std::expected<std::vector<Client>, Nvml::Status> list_clients(const Nvml& nvml, Nvml::Device device) {
    auto heads = list_kind(nvml, device, "Compute");
    if (!heads) return std::unexpected(heads.error());
    for (const auto* kind : {"Graphics", "MPSCompute"}) {
        if (const auto more = list_kind(nvml, device, kind))
            heads->insert(heads->end(), more->begin(), more->end());
    }
    std::vector<Client> clients;
    for (const auto head : *heads) {
        const int pid = head.pid <= INT_MAX ? static_cast<int>(head.pid) : 0;
        auto client = std::ranges::find(clients, pid, &Client::pid);
        if (client == clients.end()) client = clients.insert(client, {.pid = pid});
        // Each list gives all of a process's memory. No context is empty, so zero also means "not known".
        if (head.memory != 0 && head.memory != ~0ULL)
            client->memory_bytes = std::max<std::uint64_t>(client->memory_bytes.value_or(0), head.memory);
    }
    return clients;
}

std::optional<std::map<int, double>> read_client_use(const Nvml& nvml, Nvml::Device device,
                                                     WallClock::time_point since) {
    const auto microseconds =
        static_cast<unsigned long long>(since.time_since_epoch() / std::chrono::microseconds(1));
    std::vector<UseSample> samples;
    const auto status = fetch(samples, [&](UseSample* items, unsigned* count) {
        return nvml.call("nvmlDeviceGetProcessUtilization", device, items, count, microseconds);
    });
    if (status != Nvml::success && status != Nvml::not_found) return std::nullopt;
    std::map<int, double> use;
    std::map<int, int> counts;
    for (const auto& sample : samples) {
        if (sample.pid == 0 || sample.pid > max_pid || sample.kernels > 100) continue;
        auto& mean = use[static_cast<int>(sample.pid)];
        mean += (sample.kernels - mean) / ++counts[static_cast<int>(sample.pid)];
    }
    return use;
}

}  // namespace ranktop::gpu
