#pragma once

#include <vector>

#include "node/discover/process_table.hpp"

namespace ranktop::discover {

/// A subtree of processes that all carry one rank's variables: wrappers, the rank, its workers.
struct Task {
    const HostProcess* root = nullptr;
    const HostProcess* worker = nullptr;         ///< The rank itself. Null if only wrappers run.
    std::vector<const HostProcess*> bystanders;  ///< Other programs that its wrappers run.
    int rank = 0;
    bool runs_another_job = false;  ///< The worker has started a launcher, or ranks of its own.

    [[nodiscard]] const launch::Claim& claim() const { return *root->claim(); }
    /// The process that started it, if that is still there.
    [[nodiscard]] const HostProcess* starter() const { return root->parent; }
    [[nodiscard]] bool has_launcher() const { return starter() != nullptr && starter()->starts_ranks(); }
};

/// All tasks on this host but those that only carry an inner launcher, as srun's do for torchrun.
std::vector<Task> find_tasks(const ProcessTable& table);

/// Of two processes that could be a rank, whether the first is the likelier.
bool is_likelier_rank(const HostProcess& first, const HostProcess& second);

}  // namespace ranktop::discover
