#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/cluster.hpp"

namespace ranktop::cluster {

/// One GPU.
struct Slot {
    /// `shared` is held in pieces; `closed` is unused, on a node that takes no jobs.
    enum class Use { free, stranded, held, shared, closed, unknown };

    Use use = Use::free;
    std::string_view type;
    const Job* job = nullptr;  ///< Null for one held by a job that Slurm does not show.
};

/// What a job holds on one node.
struct Holding {
    const Job* job = nullptr;
    int cpus = 0;
    std::uint64_t memory = 0;
    std::vector<Gres> gres;
};

/// The node's GPUs in their order, each free, held or shared. The node has the last word on how many are in
/// use, and the jobs say by whom. Where neither names a GPU, the first that fits is taken.
std::vector<Slot> assign_slots(const Node& node, std::span<const Holding> holdings);

}  // namespace ranktop::cluster
