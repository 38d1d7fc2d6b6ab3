#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/cluster/occupancy.hpp"
#include "base/error.hpp"

namespace ranktop::cluster {

/// What a job would ask for on each of its nodes.
struct Request {
    std::string text;
    int nodes = 1;
    int gpus = 0;
    int cpus = 1;
    std::uint64_t memory = 0;
    std::optional<std::int64_t> seconds;
    std::string type, partition, reservation;
    std::vector<std::string> features;

    /// `gpu=8,type=a100,mem=200G`.
    static Result<Request> parse(std::string_view text);
};

/// What keeps a request off a node. Those up to `too_small` will not pass with time.
enum class Obstacle {
    partition,
    feature,
    type,
    too_small,
    closed,
    reservation_ahead,
    unknown,
    gpus,
    cpus,
    memory
};

/// A word for programs.
std::string_view to_string(Obstacle obstacle);

struct Fit {
    struct Place {
        const NodeUse* node;
        int free_gpus;  ///< Of the type.
    };

    std::vector<Place> places;  ///< The tightest first, which leaves most room for others.
    std::map<Obstacle, int> obstacles;
    bool fits = false;
    /// The partitions that have enough of the places.
    std::vector<std::string> partitions;
    int scattered_gpus = 0;  ///< Free ones of the type, on any node that takes jobs.
    /// If it does not fit: when it would by the running jobs' limits, were nothing else to start.
    std::optional<std::int64_t> wait_seconds;
};

Fit fit_of(const Request& request, const Cluster& cluster, std::span<const NodeUse> nodes);

}  // namespace ranktop::cluster
