#pragma once

#include <vector>

#include "node/discover/process_table.hpp"
#include "wire/messages.hpp"

namespace ranktop::agent {

/// A rank on this host, and its descendants that are not ranks.
struct Family {
    int rank = 0;
    const discover::HostProcess* process = nullptr;
    std::vector<const discover::HostProcess*> children;
};

/// One request, as the parts of the agent see it. Each adds to a reply whose `samples` stand in the order of
/// `families`.
struct Task {
    const wire::Request& request;
    std::vector<Family> families;  ///< Empty when no job is chosen.
    Deadline deadline;
    const discover::ProcessTable& table;
};

}  // namespace ranktop::agent
