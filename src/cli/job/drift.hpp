#pragma once

#include "cli/job/session.hpp"
#include "model/probe_report.hpp"
#include "model/verdict.hpp"

namespace ranktop::cli {

/// How the hosts and ranks of an attached job differ, and their known faults. It asks each agent once, starts
/// no interpreter, and takes some milliseconds; what has not answered by the deadline is in `problems`.
/// `analysis/drift/wording.hpp` puts it into words.
Drift job_drift(Session& session, const Snapshot& snapshot, Deadline deadline);

/// Whether it could matter how the hosts differ.
bool wants_drift(const Verdict& verdict, const Snapshot& last);

/// Adds to the evidence how the culprits' hosts differ from the others.
void add_drift(Verdict& verdict, const Drift& drift, const Snapshot& last);

/// Each once.
std::vector<std::string> hosts_of(const RankSet& ranks, const Snapshot& snapshot);

}  // namespace ranktop::cli
