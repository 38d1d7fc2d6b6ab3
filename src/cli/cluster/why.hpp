#pragma once

#include <span>
#include <vector>

#include "base/event_loop.hpp"
#include "view/cluster/diagnosis.hpp"

namespace ranktop::cli {

/// One for each job. `ranktop why` is run on those that are running, a few at a time, each as a child so that
/// one that is stuck costs only its own verdict.
std::vector<cluster::Diagnosis> diagnose_jobs(EventLoop& loop, std::span<const cluster::Job* const> jobs,
                                              Duration window, Duration timeout);

}  // namespace ranktop::cli
