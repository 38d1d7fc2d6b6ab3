#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/host_identity.hpp"
#include "node/discover/runs.hpp"

namespace ranktop::discover {

/// The processes of one job on this host. They are valid until the table's next refresh.
struct LocalJob {
    std::string key;  ///< Empty for a launcher that has no rank here.
    Run tasks;
    std::vector<const HostProcess*> launchers;  ///< The innermost first.
    int guessed_per_node = 0;  ///< Where ranks were numbered by counting those that are here.

    /// What its ranks' variables say. Null if there is no rank here.
    [[nodiscard]] const launch::Claim* claim() const {
        return tasks.empty() ? nullptr : &tasks.rbegin()->second.claim();
    }
    /// A process that has the job's variables and sees its files and network.
    [[nodiscard]] const HostProcess& witness() const {
        return tasks.empty() ? *launchers.front() : *tasks.rbegin()->second.root;
    }
    /// Its launchers, and whatever else started its tasks, each once.
    [[nodiscard]] std::vector<const HostProcess*> starters() const;
};

/// Sorts a host's processes into jobs.
class JobFinder {
public:
    explicit JobFinder(HostIdentity host) : host_(std::move(host)) {}

    /// srun is no ancestor of its tasks and most of them are not jobs of their own, so it is listed only if
    /// its pid is among `chosen_pids`.
    std::vector<LocalJob> find(const ProcessTable& table, const std::vector<int>& chosen_pids);

private:
    [[nodiscard]] std::string key_of(const Task& task) const;
    void adopt_parent(LocalJob& job);

    HostIdentity host_;
    std::set<ProcessId> mere_starters_;
    std::set<ProcessId> bystanders_;
};

}  // namespace ranktop::discover
