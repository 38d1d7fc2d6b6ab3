#pragma once

#include <memory>
#include <vector>

#include "cli/job/session.hpp"
#include "model/probe_report.hpp"
#include "model/verdict.hpp"

namespace ranktop::cli {

inline constexpr Duration default_window = std::chrono::seconds(3);

/// Looks at an attached job again and again for `window`, reading the evidence for a verdict and whatever
/// `more` asks for. It ends early, with what it has, when the job ends or the loop is stopped.
std::vector<std::shared_ptr<const Snapshot>> observe(EventLoop& loop, Session& session,
                                                     const Options& options, Duration window,
                                                     Extras more = {});

/// Whether it could matter how the hosts differ.
bool wants_drift(const Verdict& verdict, const Snapshot& last);

/// Adds to the evidence how the culprits' hosts differ from the others.
void add_drift(Verdict& verdict, const Drift& drift, const Snapshot& last);

/// Each once.
std::vector<std::string> hosts_of(const RankSet& ranks, const Snapshot& snapshot);

}  // namespace ranktop::cli
