#pragma once

#include "cli/job/session.hpp"
#include "model/probe_report.hpp"

namespace ranktop::cli {

/// How the hosts and ranks of an attached job differ, and their known faults. It asks each agent once, starts
/// no interpreter, and takes some milliseconds; what has not answered by the deadline is in `problems`.
/// `analysis/drift/wording.hpp` puts it into words.
Drift job_drift(Session& session, const Snapshot& snapshot, Deadline deadline);

}  // namespace ranktop::cli
