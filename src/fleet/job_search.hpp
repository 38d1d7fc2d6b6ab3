#pragma once

#include <vector>

#include "fleet/explorer.hpp"
#include "fleet/selection.hpp"

namespace ranktop::fleet {

struct SearchResult {
    std::vector<FoundJob> jobs;
    /// Slurm jobs that were not looked into, because the user has too many to start a step in each.
    std::vector<slurm::Allocation> unvisited;
    std::vector<Error> problems;  ///< What may have kept a job from being found.
    Error why_none;               ///< What to say if there is no job.
    wire::Request request;        ///< What a request for these jobs must repeat.
};

struct SearchOptions {
    Deadline deadline;
    /// From this time on, one job that is found ends the search though some hosts have not answered.
    Deadline settle_for_one = Deadline::max();
    /// Whether, with nothing chosen, the jobs of the allocation that we run in come before all others.
    bool prefer_enclosing = true;
    /// Whether the others are left out even if that has none, as its job may not have started yet.
    bool only_enclosing = false;
};

/// The jobs that fit a selection. It fails if the selection names something that cannot hold a job.
Result<SearchResult> search_jobs(Explorer& explorer, const Selection& selection,
                                 const SearchOptions& options);

}  // namespace ranktop::fleet
