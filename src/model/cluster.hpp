#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A Slurm cluster at one moment. All text is Slurm's or its users', and untrusted; empty text is unknown.
namespace ranktop::cluster {

/// Seconds since 1970, or 0 for unknown.
using Time = std::int64_t;

inline constexpr int max_gpus_per_node = 1024;
inline constexpr std::size_t max_jobs = 250'000;

/// So many GPUs of one type, or so many pieces of them. A MIG slice is a GPU with a type of its own.
struct Gres {
    enum class Kind { gpu, shard, mps };

    Kind kind = Kind::gpu;
    std::string type;
    int count = 0;
    std::vector<int> indices;  ///< Which of the node's GPUs, where Slurm says.

    bool operator==(const Gres&) const = default;
};

struct Node {
    std::string name;
    std::string state;  ///< As scontrol words it: `MIXED+DRAIN`.
    std::string reason;
    std::string features;
    std::string version;
    std::vector<std::string> partitions;
    std::optional<int> cpus, cpus_used;
    std::optional<std::uint64_t> memory, memory_used;
    int system_cpus = 0;  ///< Kept from jobs, as `system_memory` is.
    std::uint64_t system_memory = 0;
    std::vector<Gres> gres;
    std::optional<std::vector<Gres>> gres_used;

    bool operator==(const Node&) const = default;
};

/// What a job holds on each of some nodes.
struct Share {
    std::string nodes;  ///< A host list.
    int cpus = 0;
    std::uint64_t memory = 0;
    std::vector<Gres> gres;

    bool operator==(const Share&) const = default;
};

/// In the order in which jobs are listed. `other` is any state that holds nodes without running.
enum class Phase { running, suspended, pending, other, ended };

/// A job, one task of an array, or all the waiting tasks of one. Amounts are those of one task.
struct Job {
    std::string id;  ///< As squeue shows it: `12`, `12_3`, `12_[5-99%4]`, `12+1`.
    std::uint32_t raw_id = 0;
    std::uint32_t array_id = 0;
    int tasks = 1;
    std::string name, user, account, qos, partition;
    std::optional<std::uint32_t> user_id, group_id;
    std::string state;
    Phase phase = Phase::other;
    std::string reason, dependency, reservation;
    std::string nodes, expected_nodes;  ///< Host lists.
    int node_count = 0;
    int cpus = 0;
    int gpus = 0;
    int shards = 0;
    std::string gpu_type;  ///< Several are joined by commas.
    std::optional<std::uint64_t> memory;
    std::optional<std::int64_t> priority;
    Time submitted = 0;
    Time start = 0;  ///< For a pending job, the expected one.
    std::optional<std::int64_t> used_seconds, limit_seconds;
    std::vector<Share> shares;  ///< Empty where Slurm was not asked.

    [[nodiscard]] bool holds_nodes() const { return phase != Phase::pending && phase != Phase::ended; }
    [[nodiscard]] std::optional<std::int64_t> left_seconds() const;
    bool operator==(const Job&) const = default;
};

struct Reservation {
    std::string name;
    std::string nodes;
    std::string users;  ///< And accounts.
    Time start = 0;
    Time end = 0;
    int cpus = 0;  ///< Over all its nodes.
    bool maintenance = false;

    [[nodiscard]] bool active_at(Time time) const { return start <= time && (end == 0 || time < end); }
    bool operator==(const Reservation&) const = default;
};

struct Partition {
    std::string name, state, qos;
    std::optional<std::int64_t> limit_seconds;

    bool operator==(const Partition&) const = default;
};

struct Limit {
    enum class Scope { user, account, everyone, job };

    Scope scope = Scope::user;
    /// `gpu`, `gpu:TYPE`, `cpu`, `mem` in bytes, `node`, `jobs`, `submitted`, or `time` in seconds.
    std::string resource;
    std::uint64_t most = 0;

    bool operator==(const Limit&) const = default;
};

struct Qos {
    std::string name;
    std::vector<Limit> limits;

    bool operator==(const Qos&) const = default;
};

/// That a user may use a QOS.
struct Grant {
    std::string user, qos;

    auto operator<=>(const Grant&) const = default;
};

struct Cluster {
    std::string name;
    std::string slurm_version;
    Time taken = 0;
    Time accounting_taken = 0;  ///< When `qos` and `grants` were asked for.
    bool lists_jobs = false;    ///< Tells an empty queue from files that say nothing of it.
    std::vector<Node> nodes;
    std::vector<Job> jobs;
    std::vector<Reservation> reservations;
    std::vector<Partition> partitions;
    std::vector<Qos> qos;
    std::vector<Grant> grants;
    std::vector<std::string> gaps;  ///< What Slurm would not tell, in words.

    bool operator==(const Cluster&) const = default;
};

/// The sum of the counts of one kind.
int total_of(const std::vector<Gres>& list, Gres::Kind kind);

}  // namespace ranktop::cluster
