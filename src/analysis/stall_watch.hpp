#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/look_history.hpp"

namespace ranktop {

/// Follows a job's looks, and tells when nothing has advanced for a given time.
class StallWatch {
public:
    /// `interval` is the time between looks.
    StallWatch(Duration after, Duration interval);

    /// Gives the verdict on the whole of that time, once for each stall.
    std::optional<Verdict> add(const std::shared_ptr<const Snapshot>& snapshot);

    /// On the last few looks.
    [[nodiscard]] const Verdict& recent() const { return recent_verdict_; }
    [[nodiscard]] double seconds_without_progress() const;

    /// The minutes that led up to the stall, and the stall, oldest first. All but the last may be packed.
    [[nodiscard]] std::vector<std::shared_ptr<const Snapshot>> looks() const;

private:
    Duration after_;
    LookHistory recent_, whole_, lead_up_;
    Verdict recent_verdict_;
    std::optional<WallClock::time_point> stalled_since_;
    bool has_told_ = false;
};

}  // namespace ranktop
