#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/snapshot.hpp"

namespace ranktop {

/// `cpu` and `gpu` are in percent of one core or one GPU, memory is in bytes, and disks in bytes a second.
enum class Metric { cpu, ram, gpu, vram, pss, disk_read, disk_write, threads };

inline constexpr std::array all_metrics{Metric::cpu, Metric::ram,       Metric::gpu,        Metric::vram,
                                        Metric::pss, Metric::disk_read, Metric::disk_write, Metric::threads};

template <typename Value>
struct ByMetric {
    std::array<Value, all_metrics.size()> values{};

    Value& operator[](Metric metric) { return values[static_cast<std::size_t>(metric)]; }
    const Value& operator[](Metric metric) const { return values[static_cast<std::size_t>(metric)]; }
    bool operator==(const ByMetric&) const = default;
};

/// What a rank or a job uses. What is unknown, or does not apply, is absent.
using Figures = ByMetric<std::optional<double>>;

/// The sum becomes unknown if either is.
template <typename Number>
void add_if_known(std::optional<double>& sum, const std::optional<Number>& more) {
    sum = sum && more ? std::optional(*sum + static_cast<double>(*more)) : std::nullopt;
}

/// Whether a rank was measured, and has not ended.
bool is_measured(const Rank& rank);

/// What the next rates of a rank are taken from. The rank itself would keep its stacks and evidence alive.
struct Counters {
    int rank = 0;
    std::optional<int> pid;
    std::size_t host_hash = 0;
    std::uint64_t at_ms = 0, cpu_ms = 0;
    std::optional<std::uint64_t> disk_read_bytes, disk_written_bytes;
};

/// Of the ranks that have any, in their order.
std::vector<Counters> counters_of(const Snapshot& snapshot);

/// One entry for each of `now.ranks`. Rates need `before` to hold the same process.
std::vector<Figures> figures_of(const Snapshot& now, std::span<const Counters> before);

/// The sum over the ranks that were measured. It is absent where it would leave out one of them, except that
/// rates may lack a rank that has only just appeared.
Figures total_of(const Snapshot& snapshot, std::span<const Figures> ranks);

}  // namespace ranktop
