#include "node/gpu/drm.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "node/gpu/shares.hpp"

namespace ranktop::gpu {
namespace {

using Fields = std::map<std::string_view, std::string_view>;

constexpr int max_cards = 64;

Fields fields_of(std::string_view fdinfo) {
    Fields fields;
    for (const auto line : split(fdinfo, '\n')) {
        const auto colon = line.find(':');
        if (line.starts_with("drm-") && colon != std::string_view::npos)
            fields.emplace(line.substr(4, colon - 4), trim(line.substr(colon + 1)));
    }
    return fields;
}

std::optional<std::uint64_t> amount_of(std::string_view value) {
    const int shift = value.ends_with("KiB")   ? 10
                      : value.ends_with("MiB") ? 20
                      : value.ends_with("GiB") ? 30
                                               : 0;
    return parse_number<std::uint64_t>(value.substr(0, value.find(' '))).transform([&](std::uint64_t number) {
        return number << shift;
    });
}

/// Calls `use(rest of the key, amount)` for each key that starts with `prefix`.
template <typename Use>
void for_amounts(const Fields& fields, std::string_view prefix, Use use) {
    for (auto field = fields.lower_bound(prefix); field != fields.end() && field->first.starts_with(prefix);
         ++field) {
        if (const auto amount = amount_of(field->second))
            use(std::string(field->first.substr(prefix.size())), *amount);
    }
}

std::optional<std::uint64_t> device_memory(const Fields& fields) {
    for (const auto* prefix : {"memory-vram", "resident-vram", "total-vram", "total-local"}) {
        std::optional<std::uint64_t> sum;
        for_amounts(fields, prefix,
                    [&](const std::string&, std::uint64_t bytes) { sum = sum.value_or(0) + bytes; });
        if (sum) return sum;
    }
    return std::nullopt;
}

std::map<std::string, DrmEngine> engines_of(const Fields& fields) {
    std::map<std::string, DrmEngine> engines;
    for_amounts(fields, "engine-", [&](const std::string& name, std::uint64_t nanoseconds) {
        if (!name.starts_with("capacity-")) engines[name].busy = nanoseconds;
    });
    for_amounts(fields, "total-cycles-",
                [&](const std::string& name, std::uint64_t cycles) { engines[name].total = cycles; });
    for_amounts(fields, "cycles-", [&](const std::string& name, std::uint64_t cycles) {
        if (engines.contains(name) && engines[name].total) engines[name].busy = cycles;
    });
    for_amounts(fields, "engine-capacity-", [&](const std::string& name, std::uint64_t count) {
        if (engines.contains(name)) engines[name].capacity = std::max<std::uint64_t>(count, 1);
    });
    return engines;
}

std::optional<double> percent_busy(DrmClient& client, const DrmClient& before, Duration elapsed) {
    std::optional<double> busiest;
    for (auto& [name, engine] : client.engines) {
        // amdgpu leaves out an engine until it has been used.
        const auto found = before.engines.find(name);
        const auto earlier = found == before.engines.end() ? DrmEngine{.total = engine.total} : found->second;
        // The kernel allows a counter to dip for a while.
        engine.busy = std::max(engine.busy, earlier.busy);
        const double passed =
            engine.total ? static_cast<double>(*engine.total) - static_cast<double>(earlier.total.value_or(0))
                         : to_seconds(elapsed) * 1e9;
        if (passed <= 0) continue;
        const double share =
            static_cast<double>(engine.busy - earlier.busy) / passed / static_cast<double>(engine.capacity);
        busiest = std::max(busiest.value_or(0), 100 * share);
    }
    return busiest;
}

}  // namespace

std::optional<DrmClient> parse_drm_client(std::string_view fdinfo) {
    auto fields = fields_of(fdinfo);
    const auto id = parse_number<std::uint64_t>(fields["client-id"]);
    const auto driver = fields["driver"];
    if (!id || driver.empty() || driver == "nvidia-drm") return std::nullopt;
    return DrmClient{.driver = std::string(driver),
                     .device = std::string(fields["pdev"].empty() ? driver : fields["pdev"]),
                     .id = *id,
                     .memory_bytes = device_memory(fields),
                     .engines = engines_of(fields)};
}

Gpu describe_drm_device(const DrmClient& client, const std::string& devices_folder) {
    Gpu gpu{.id = client.device, .label = client.device, .name = client.driver};
    const auto folder = Fd::open(devices_folder + "/" + client.device, O_PATH | O_DIRECTORY);
    if (!folder) return gpu;
    for (int card = 0; card < max_cards && gpu.label == gpu.id; ++card) {
        if (::faccessat(folder->get(), ("drm/card" + std::to_string(card)).c_str(), F_OK, 0) == 0)
            gpu.label = std::to_string(card);
    }
    const auto number = [&](const char* name) {
        return parse_number<std::uint64_t>(trim(read_file(name, 64, folder->get()).value_or("")));
    };
    if (const auto percent = number("gpu_busy_percent")) gpu.percent = static_cast<double>(*percent);
    gpu.memory_used_bytes = number("mem_info_vram_used");
    gpu.memory_total_bytes = number("mem_info_vram_total");
    return gpu;
}

std::vector<std::vector<GpuShare>> DrmMeter::measure(std::span<const std::vector<DrmClient>> ranks,
                                                     Clock::time_point now) {
    const auto earlier = std::exchange(clients_, {});
    const auto elapsed = now - std::exchange(measured_at_, now);
    std::vector<std::vector<GpuShare>> shares(ranks.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
        for (const auto& client : ranks[rank]) {
            const auto [entry, is_first] = clients_.try_emplace({client.device, client.id}, client);
            if (!is_first) continue;
            const auto before = earlier.find(entry->first);
            add_share(shares[rank], {.gpu = client.device,
                                     .percent = before == earlier.end()
                                                    ? std::nullopt
                                                    : percent_busy(entry->second, before->second, elapsed),
                                     .memory_bytes = client.memory_bytes});
        }
    }
    return shares;
}

}  // namespace ranktop::gpu
