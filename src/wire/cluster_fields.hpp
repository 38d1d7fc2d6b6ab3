#pragma once

#include "model/cluster_feed.hpp"
#include "wire/field_list.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(cluster::Gres, kind, type, count, indices)
RANKTOP_FIELDS(cluster::Node, name, state, reason, features, version, partitions, cpus, cpus_used, memory,
               memory_used, system_cpus, system_memory, gres, gres_used)
RANKTOP_FIELDS(cluster::Share, nodes, cpus, memory, gres)
RANKTOP_FIELDS(cluster::Job, id, raw_id, array_id, tasks, name, user, account, qos, partition, user_id,
               group_id, state, phase, reason, dependency, reservation, nodes, expected_nodes, node_count,
               cpus, gpus, shards, gpu_type, memory, priority, submitted, start, used_seconds, limit_seconds,
               shares)
RANKTOP_FIELDS(cluster::Reservation, name, nodes, users, start, end, cpus, maintenance)
RANKTOP_FIELDS(cluster::Partition, name, state, qos, limit_seconds)
RANKTOP_FIELDS(cluster::Limit, scope, resource, most)
RANKTOP_FIELDS(cluster::Qos, name, limits)
RANKTOP_FIELDS(cluster::Grant, user, qos)
RANKTOP_FIELDS(cluster::Cluster, name, slurm_version, taken, accounting_taken, lists_jobs, nodes, jobs,
               reservations, partitions, qos, grants, gaps)
RANKTOP_FIELDS(cluster::Attempt, host, pid, user, version, ended_ms, took_ms, refresh_ms, failures,
               last_error, last_error_time)
RANKTOP_LAST_VALUE(cluster::Gres::Kind, mps)
RANKTOP_LAST_VALUE(cluster::Phase, ended)
RANKTOP_LAST_VALUE(cluster::Limit::Scope, job)

}  // namespace ranktop::wire
