#include "analysis/resources/figures.hpp"

#include <algorithm>

#include "base/breath.hpp"
#include "model/gpu.hpp"
#include "model/usage.hpp"

namespace ranktop {
namespace {

const HostGpus* gpus_near(const Snapshot& snapshot, const Rank& rank) {
    const auto found = snapshot.gpus.find(rank.host);
    if (found == snapshot.gpus.end() || !found->second) return nullptr;
    const auto& host = *found->second;
    return host.problem && host.problem->code == ENODEV && host.gpus.empty() ? nullptr : &host;
}

const Counters* earlier_counters(const Rank& rank, std::span<const Counters> before) {
    const auto found = std::ranges::lower_bound(before, rank.number, {}, &Counters::rank);
    if (found == before.end() || found->rank != rank.number) return nullptr;
    const bool is_same =
        found->pid == rank.process->pid && found->host_hash == std::hash<std::string>()(rank.host);
    return is_same ? &*found : nullptr;
}

void add_rates(const Usage& now, const Counters& before, Figures& figures) {
    if (now.at_ms <= before.at_ms) return;
    const auto per_second = [&](std::optional<std::uint64_t> to,
                                std::optional<std::uint64_t> from) -> std::optional<double> {
        if (!to || !from || *to < *from) return std::nullopt;
        return static_cast<double>(*to - *from) * 1000 / static_cast<double>(now.at_ms - before.at_ms);
    };
    if (const auto milliseconds = per_second(now.cpu_ms, before.cpu_ms))
        figures[Metric::cpu] = *milliseconds / 10;
    figures[Metric::disk_read] = per_second(now.disk_read_bytes, before.disk_read_bytes);
    figures[Metric::disk_write] = per_second(now.disk_written_bytes, before.disk_written_bytes);
}

void add_gpus(const Usage& usage, const HostGpus* host, Figures& figures) {
    // A rank that is on no GPU uses none, provided that all of the GPUs' processes are accounted for.
    const auto is_sound = [](const Gpu& gpu) {
        return std::ranges::none_of(gpu.faults, [](const GpuFault& fault) {
            return fault.kind == GpuFault::Kind::lost || fault.kind == GpuFault::Kind::needs_reset;
        });
    };
    if (usage.gpus.empty() && (host == nullptr || host->problem || host->unmatched_processes > 0 ||
                               !std::ranges::all_of(host->gpus, is_sound)))
        return;
    figures[Metric::gpu] = figures[Metric::vram] = 0;
    for (const auto& share : usage.gpus) {
        add_if_known(figures[Metric::gpu], share.percent);
        add_if_known(figures[Metric::vram], share.memory_bytes);
    }
}

}  // namespace

bool is_measured(const Rank& rank) {
    return rank.usage && (rank.usage->thread_count > 0 || rank.usage->rss_bytes > 0);
}

std::vector<Counters> counters_of(const Snapshot& snapshot) {
    std::vector<Counters> all;
    all.reserve(snapshot.ranks.size());
    for (const auto& rank : snapshot.ranks) {
        breathe();
        if (!rank.usage) continue;
        all.push_back({rank.number, rank.process->pid, std::hash<std::string>()(rank.host), rank.usage->at_ms,
                       rank.usage->cpu_ms, rank.usage->disk_read_bytes, rank.usage->disk_written_bytes});
    }
    return all;
}

std::vector<Figures> figures_of(const Snapshot& now, std::span<const Counters> before) {
    std::vector<Figures> all(now.ranks.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
        breathe();
        const auto& rank = now.ranks[i];
        if (!rank.usage) continue;
        if (const auto* earlier = earlier_counters(rank, before)) add_rates(*rank.usage, *earlier, all[i]);
        if (!is_measured(rank)) continue;
        all[i][Metric::ram] = static_cast<double>(rank.usage->rss_bytes);
        if (rank.usage->pss_bytes) all[i][Metric::pss] = static_cast<double>(*rank.usage->pss_bytes);
        if (rank.usage->thread_count > 0) all[i][Metric::threads] = rank.usage->thread_count;
        add_gpus(*rank.usage, rank.usage->gpus.empty() ? gpus_near(now, rank) : nullptr, all[i]);
    }
    return all;
}

Figures total_of(const Snapshot& snapshot, std::span<const Figures> ranks) {
    Figures total;
    ByMetric<bool> has_hole;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        breathe();
        for (const auto metric : all_metrics) {
            if (const auto value = ranks[i][metric]) total[metric] = total[metric].value_or(0) + *value;
        }
        if (!is_measured(snapshot.ranks[i])) continue;
        has_hole[Metric::pss] |= !ranks[i][Metric::pss];
        if ((ranks[i][Metric::gpu] && ranks[i][Metric::vram]) ||
            gpus_near(snapshot, snapshot.ranks[i]) == nullptr)
            continue;
        for (const auto metric : {Metric::gpu, Metric::vram}) has_hole[metric] |= !ranks[i][metric];
    }
    for (const auto metric : all_metrics) {
        if (has_hole[metric]) total[metric].reset();
    }
    return total;
}

}  // namespace ranktop
