#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace ranktop::target {

/// Starts a thread of our own. That can fail on a host where the job has used up the user's processes.
Result<std::thread> start_thread(std::function<void()> work);

/// While it lives, this thread and those that it starts ask the scheduler for short turns, which come sooner
/// on a CPU that ranks keep busy. Their share of the CPU stays the same. Linux honours this from 6.12.
class ShortTurns {
public:
    explicit ShortTurns(Duration turn = std::chrono::microseconds(400));
    ~ShortTurns();
    ShortTurns(const ShortTurns&) = delete;
    ShortTurns& operator=(const ShortTurns&) = delete;

private:
    /// The kernel's `sched_attr`, which older C libraries do not declare.
    struct Attributes {
        std::uint32_t size, policy;
        std::uint64_t flags;
        std::int32_t nice;
        std::uint32_t priority;
        std::uint64_t turn_nanoseconds, deadline, period;
    };

    std::optional<Attributes> before_;
};

}  // namespace ranktop::target
