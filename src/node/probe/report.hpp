#pragma once

#include <string>
#include <vector>

#include "node/probe/viewpoint.hpp"

namespace ranktop::probe {

struct RankToProbe {
    ProcessId id;
    std::string python_version;  ///< If it is known from its memory.
};

struct Wishes {
    std::string python;
    bool import_torch = false;
    std::vector<RankToProbe>
        ranks;  ///< The first that can be read is the host's viewpoint, in place of `own`.
};

/// Runs all probes at once, and gives the full report, with secrets in it, by the deadline.
Fact report_on_host(const Viewpoint& own, const Wishes& wishes, Deadline deadline);

}  // namespace ranktop::probe
