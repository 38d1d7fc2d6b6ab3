#pragma once

#include <functional>
#include <string_view>
#include <variant>

#include "base/error.hpp"
#include "model/cluster.hpp"

// Slurm tells of the same things in many formats. Each reader only finds the fields' text; what that text
// means is decided here, once.
namespace ranktop::slurm {

using Record = std::variant<cluster::Job, cluster::Node, cluster::Reservation, cluster::Partition,
                            cluster::Qos, cluster::Grant>;
using Sink = std::function<Result<>(Record)>;

/// Turns one format into records as its bytes arrive, so that no answer is ever held whole.
class RecordReader {
public:
    RecordReader() = default;
    RecordReader(const RecordReader&) = delete;
    RecordReader& operator=(const RecordReader&) = delete;
    virtual ~RecordReader() = default;

    virtual Result<> feed(std::string_view bytes) = 0;
    virtual Result<> finish() = 0;
};

inline constexpr std::size_t max_record_bytes = std::size_t{16} << 20;

struct JobFields {
    std::string_view id;  ///< The plain number, or with its array task or heterogeneous offset.
    std::string_view raw_id, array_id, array_tasks, het_id, het_offset;
    std::string_view name, user, user_id, group_id, account, qos, partition;
    std::string_view state, reason, dependency, reservation;
    std::string_view nodes, expected_nodes, node_count, cpus, task_count, sockets_per_node;
    std::string_view allocated, requested, held_gres, per_job, per_node, per_task, per_socket;
    std::string_view memory_per_node, memory_per_cpu;
    std::string_view priority, submitted, start, used, limit;
};

struct NodeFields {
    std::string_view name, state, reason, features, version, partitions;
    std::string_view cpus, usable_cpus, cpus_used, memory, system_memory, memory_used;
    std::string_view gres, gres_used, tres, tres_used;
};

struct ReservationFields {
    std::string_view name, nodes, users, accounts, start, end, flags, tres;
};

struct PartitionFields {
    std::string_view name, state, qos, limit;
};

struct QosFields {
    std::string_view name;
    std::string_view user_tres, user_jobs, user_submitted, account_tres, account_jobs;
    std::string_view group_tres, group_jobs, job_tres, job_time;
};

cluster::Job make_record(const JobFields& fields);
cluster::Node make_record(const NodeFields& fields);
cluster::Reservation make_record(const ReservationFields& fields);
cluster::Partition make_record(const PartitionFields& fields);
cluster::Qos make_record(const QosFields& fields);

/// Gives a job its shares. They have the last word on its GPUs, which a site need not account for.
void set_shares(cluster::Job& job, std::vector<cluster::Share> shares);

/// Seconds since 1970, or `2025-10-23T10:01:23` in local time.
cluster::Time parse_time(std::string_view text);

}  // namespace ranktop::slurm
