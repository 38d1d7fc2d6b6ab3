#pragma once

#include <memory>
#include <vector>

#include "analysis/timeline/places.hpp"
#include "model/moment.hpp"

namespace ranktop {

/// Turns the snapshots of a job, given in turn, into the moments of its timeline.
class MomentTracker {
public:
    /// It judges at most about once a second of the job's time; a moment between has the verdict before it.
    Moment advance(const std::shared_ptr<const Snapshot>& snapshot);

private:
    Places places_;
    std::vector<std::shared_ptr<const Snapshot>> looks_;
    std::vector<Moment> moments_;  ///< Of `looks_`.
    WallClock::time_point judged_at_;
    Verdict::Kind verdict_ = Verdict::Kind::unknown;
};

}  // namespace ranktop
