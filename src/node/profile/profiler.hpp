#pragma once

#include <memory>
#include <span>

#include "model/process.hpp"
#include "model/profile_batch.hpp"

namespace ranktop::profile {

struct Target {
    ProcessId id;
    int rank_pid = 0;
};

/// Samples the processes of one host on threads of its own, from its first order until the time is up.
class Profiler {
public:
    Profiler(const ProfileOrder& first, bool may_stop);
    ~Profiler();
    Profiler(const Profiler&) = delete;
    Profiler& operator=(const Profiler&) = delete;

    /// Gives the sums since the last call, and goes on with `targets`. It never waits for a target.
    ProfileBatch update(const ProfileOrder& order, std::span<const Target> targets);

private:
    class Implementation;
    std::unique_ptr<Implementation> implementation_;
};

}  // namespace ranktop::profile
