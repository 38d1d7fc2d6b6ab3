#pragma once

#include <sched.h>

#include <array>
#include <optional>

namespace ranktop::target {

/// Keeps the thread that owns it on one CPU at a time. Whenever it runs there, no thread of a target does.
class Seat {
public:
    Seat() = default;
    ~Seat() { leave(); }
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;

    /// False if we may not use that CPU.
    bool take(int cpu);
    /// Frees the thread to run wherever it could before.
    void leave();

    /// The CPU that the thread is confined to, if it is on it now: a change of our cpuset can move us.
    [[nodiscard]] std::optional<int> cpu() const;

private:
    using CpuSet = std::array<cpu_set_t, 8>;  // The kernel's limit of 8,192 CPUs.

    CpuSet home_{};
    std::optional<int> cpu_;
};

}  // namespace ranktop::target
