#pragma once

#include <memory>
#include <vector>

#include "cli/job/session.hpp"

namespace ranktop::cli {

/// Looks at an attached job again and again for `window`, reading the evidence for a verdict and whatever
/// `more` asks for. It ends early, with what it has, when the job ends or the loop is stopped.
std::vector<std::shared_ptr<const Snapshot>> observe(EventLoop& loop, Session& session,
                                                     const Options& options, Duration window,
                                                     Extras more = {});

}  // namespace ranktop::cli
