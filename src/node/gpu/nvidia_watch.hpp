#pragma once

#include <memory>
#include <optional>

#include "base/clock.hpp"
#include "base/errand.hpp"
#include "node/gpu/reading.hpp"

namespace ranktop::gpu {

/// Reads NVIDIA's driver on another thread, so that a call that hangs costs only the figures of the GPUs.
class NvidiaWatch {
public:
    /// `job_start` counts from boot.
    explicit NvidiaWatch(Duration job_start);

    /// The latest reading, after starting a new one if that is older than `max_age`. It waits only for a read
    /// that it has just started, and briefly. Empty on a host without the driver.
    const Reading& look(Duration max_age, Deadline deadline);

private:
    struct Work;

    void note_silence();

    std::shared_ptr<Work> work_;
    std::optional<Errand> errand_;
    Reading reading_;
    std::optional<Clock::time_point> started_;
    Duration pause_{};
    bool has_answered_ = false;
};

}  // namespace ranktop::gpu
