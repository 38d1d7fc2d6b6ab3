#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/clock.hpp"
#include "dist/check/links.hpp"
#include "dist/place.hpp"

namespace ranktop::dist {

struct CheckSettings {
    Duration timeout;
    LinkLimits limits;
    /// Called on one rank, perhaps from another thread.
    std::function<void(const CheckReport&)> publish;
    /// For what another rank than that has to say.
    std::function<void(const Error&)> complain;
    int fault_exit_code = 0;
};

/// How far a check has come.
struct Progress {
    const char* stage = "MPI_Init";
    CheckReport report;
    Hosts answered;                ///< On rank 0, the host of each rank that has answered through MPI.
    std::optional<int> exit_code;  ///< Set once the report is out.
};

/// No call of MPI can be given a deadline, so a thread waits beside them. If the process is still there at
/// the deadline, it finds out who is silent, reports, and ends the process.
class Watchdog {
public:
    static std::shared_ptr<Watchdog> start(Environment environment, Place place, CheckSettings settings,
                                           Deadline deadline);

    /// Once the watchdog has taken over, this never returns.
    void update(const std::function<void(Progress&)>& change);

private:
    [[noreturn]] void take_over();

    Environment environment_;
    Place place_;
    CheckSettings settings_;
    std::mutex mutex_;
    Progress progress_;
};

}  // namespace ranktop::dist
