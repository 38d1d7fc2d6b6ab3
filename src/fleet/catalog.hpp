#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "fleet/host.hpp"
#include "model/rank_set.hpp"
#include "model/sighting.hpp"
#include "model/snapshot.hpp"

namespace ranktop::fleet {

using HostPid = std::pair<const Host*, int>;

/// What all hosts have reported of one job.
struct FoundJob {
    struct Part {
        const Host* host;
        Sighting sighting;
    };

    std::vector<Part> parts;
    RankSet ranks;                    ///< Those found.
    std::set<HostPid> of_other_runs;  ///< The ranks of jobs that share a key with it.

    /// False if the job has one of its ranks already: that is another run.
    [[nodiscard]] bool has_room_for(const Sighting& sighting) const;
    void add(const Host& host, const Sighting& sighting);
    /// In ascending order.
    [[nodiscard]] std::vector<HostPid> processes() const;

    /// The part with the lowest rank, or failing that a launcher's.
    [[nodiscard]] const Sighting& lead() const;
    [[nodiscard]] std::optional<int> size() const;

    /// Whether the hosts found so far should hold all its ranks.
    [[nodiscard]] bool is_located() const;

    /// The number of the Slurm job that it runs in. Empty outside one.
    [[nodiscard]] std::string slurm_allocation() const;
    [[nodiscard]] std::set<std::string> keys() const;
    [[nodiscard]] Job summary() const;

    template <typename Predicate>
    [[nodiscard]] bool any_part(Predicate predicate) const {
        return std::ranges::any_of(parts, predicate);
    }
};

/// Joins the hosts' sightings into jobs, by identity.
std::vector<FoundJob> catalog_jobs(std::vector<FoundJob::Part> sightings);

/// Renumbers ranks that were numbered by counting, by the most that any host of their job has.
void agree_on_numbering(std::vector<FoundJob::Part>& sightings);

}  // namespace ranktop::fleet
