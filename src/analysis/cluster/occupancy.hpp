#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/cluster/slots.hpp"

// All of these point into the Cluster that they were made from.
namespace ranktop::cluster {

/// Whether a node takes new jobs, which only `up` does.
enum class Condition { up, reserved, maintenance, draining, drained, down };

std::string_view to_string(Condition condition);

/// The least that a job needs beside a GPU. A free GPU for which the node has less left is stranded.
struct GpuNeeds {
    int cpus = 1;
    std::uint64_t memory = std::uint64_t{4} << 30;
};

struct NodeUse {
    enum class Lack { nothing, cpus, memory };

    const Node* node = nullptr;
    Condition condition = Condition::up;
    const Reservation* reservation = nullptr;  ///< In force, on the whole node.
    const Reservation* coming = nullptr;       ///< The next.
    int reserved_cpus = 0;                     ///< By reservations of single cores.
    int free_cpus = 0;
    std::uint64_t free_memory = 0;
    Lack lack = Lack::nothing;  ///< Why some of its GPUs are stranded.
    std::vector<Slot> gpus;
    std::vector<Holding> holdings;

    [[nodiscard]] int count(Slot::Use use) const;
    /// Slurm's reason, or the reservation and whom it is for.
    [[nodiscard]] std::string why_closed() const;
};

struct GpuTotals {
    std::string_view type;
    int total = 0, held = 0, shared = 0, free = 0, stranded = 0, closed = 0, unknown = 0;
    int hidden = 0;  ///< Of those held, by jobs that Slurm does not show.

    void add(const Slot& slot);
};

struct UserTotals {
    std::string_view user;
    const Job* any_job = nullptr;
    std::int64_t gpus = 0, cpus = 0, running = 0, pending = 0, pending_gpus = 0;
    std::uint64_t memory = 0;
};

/// In the cluster's order.
std::vector<NodeUse> occupancy_of(const Cluster& cluster, const GpuNeeds& needs);

/// In the order in which the types first appear.
std::vector<GpuTotals> totals_by_type(std::span<const NodeUse> nodes);

/// Those with the most GPUs first, then with the most CPUs.
std::vector<UserTotals> totals_by_user(std::span<const Job* const> jobs);

/// The one under way, or else the next.
const Reservation* next_maintenance(const Cluster& cluster, Time now);

}  // namespace ranktop::cluster
