#pragma once

#include <vector>

#include "cli/job/session.hpp"
#include "model/probe_report.hpp"
#include "wire/probe_codec.hpp"

namespace ranktop::cli {

/// Asks all hosts at once. One that fails, or has not answered by the deadline, gets a report that says why.
/// The time that a login takes is added for that host.
std::vector<HostReport> reports_of_hosts(fleet::Fleet& fleet, const std::vector<const fleet::Host*>& hosts,
                                         const wire::ProbeOrder& order, Deadline deadline);

/// The same for the hosts of a snapshot's ranks, as those ranks see them.
std::vector<HostReport> reports_of_job(Session& session, const Snapshot& snapshot,
                                       const wire::ProbeOrder& order, Deadline deadline);

/// Adds how far each host's clock is from ours, which takes one more round trip.
void measure_clocks(fleet::Fleet& fleet, std::vector<HostReport>& reports, Deadline deadline);

std::uint64_t random_salt();

}  // namespace ranktop::cli
