#pragma once

#include <unordered_map>

#include "slurm/records.hpp"

namespace ranktop::slurm {

/// Gathers records into a cluster. A later record of the same job or node replaces the earlier one.
class Collector {
public:
    /// Fails on a cluster beyond the limits, or on a host list that cannot be read.
    Result<> add(Record record);
    [[nodiscard]] Sink sink() {
        return [this](Record record) { return add(std::move(record)); };
    }
    [[nodiscard]] cluster::Cluster& cluster() { return cluster_; }

private:
    Result<> keep(cluster::Job job);
    Result<> keep(cluster::Node node);
    Result<> keep(cluster::Reservation reservation);
    Result<> keep(cluster::Partition partition);
    Result<> keep(cluster::Qos qos);
    Result<> keep(cluster::Grant grant);
    Result<> admit_hosts(std::string_view list);
    template <typename Item>
    Item& place_of(char kind, const std::string& name, std::vector<Item>& items);

    cluster::Cluster cluster_;
    std::unordered_map<std::string, std::size_t> places_;
    std::uint64_t hosts_named_ = 0;
    std::uint64_t gpus_ = 0;
};

}  // namespace ranktop::slurm
