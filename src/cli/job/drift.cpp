#include "cli/job/drift.hpp"

#include "analysis/drift/drift.hpp"
#include "cli/probe/gather.hpp"

namespace ranktop::cli {

Drift job_drift(Session& session, const Snapshot& snapshot, Deadline deadline) {
    return drift::drift_of(reports_of_job(session, snapshot, {.salt = random_salt()}, deadline));
}

}  // namespace ranktop::cli
