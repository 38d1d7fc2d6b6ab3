#pragma once

#include "base/clock.hpp"

namespace ranktop::fleet {

/// When a lost host is tried again. Each try is a login that a site may count, or a Slurm step, so the pause
/// grows, but slowly: a host is back within a small part of the time for which it was away.
class RetryPace {
public:
    enum class Loss {
        of_working_agent,
        of_attempt,
        login_denied,  ///< Sites ban an address for many of these.
    };

    void note(Loss loss, Clock::time_point now);
    [[nodiscard]] Deadline next_try() const { return next_try_; }

private:
    Duration pause_{};
    Deadline next_try_;
};

}  // namespace ranktop::fleet
