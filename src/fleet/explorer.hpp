#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fleet/catalog.hpp"
#include "fleet/fleet.hpp"

namespace ranktop::fleet {

/// Follows jobs from the hosts that we have to the rest. Less certain leads are followed only while ranks are
/// unaccounted for, so that a long hostfile does not cause a login on every host in it.
class Explorer {
public:
    explicit Explorer(Fleet& fleet) : fleet_(fleet) {}

    [[nodiscard]] Fleet& fleet() const { return fleet_; }

    /// Waits for the fleet's answers and follows the leads of the jobs that `gather` makes of them, until
    /// there are no new ones, or `enough` holds, or the deadline passes. Returns the last that it gathered.
    std::vector<FoundJob> explore(const std::function<std::vector<FoundJob>()>& gather,
                                  const std::function<bool(const std::vector<FoundJob>&)>& enough,
                                  Deadline deadline);

    /// These note the hosts as visited, and return whether that starts a first connection to any.
    bool visit(const std::vector<std::string>& names);
    bool visit(const slurm::Allocation& allocation);

    /// Asks Slurm for the nodes, but seldom.
    bool visit_slurm_job(const std::string& id, Deadline deadline);
    [[nodiscard]] bool allocation_has_ended(const std::string& id) const;

    /// Why Slurm could not say where a job runs.
    [[nodiscard]] std::optional<Error> slurm_error(const std::string& id) const;

    [[nodiscard]] std::vector<const Host*> visited() const;
    void forget_visits() { visited_.clear(); }

private:
    struct KnownAllocation {
        std::vector<slurm::Allocation> components;
        std::optional<Error> error;
        bool ended = false;
        Deadline fresh_until;
    };

    bool follow(const FoundJob& job, bool guess, Deadline deadline);
    const KnownAllocation& look_up(const std::string& id, Deadline deadline);
    bool note(const std::vector<const Host*>& hosts, std::size_t hosts_before);
    std::vector<std::string> names_of(const std::vector<std::string>& addresses, Deadline deadline);
    [[nodiscard]] bool may_guess() const;

    Fleet& fleet_;
    std::set<const Host*> visited_;
    std::map<std::string, KnownAllocation> allocations_;
    std::map<std::string, std::string> name_of_address_;
};

}  // namespace ranktop::fleet
