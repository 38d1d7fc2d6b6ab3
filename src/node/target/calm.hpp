#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "node/procfs/task.hpp"

namespace ranktop::target {

/// Judges whether a running thread may be stopped.
///
/// A stop cuts short a large read or write that is under way, which some programs never notice, and lets a
/// child's SIGCHLD interrupt other threads. Nothing shows what a running thread is doing, so it must first be
/// seen to compute for a while without sleeping, moving data, or gaining or losing a child.
class CalmWatch {
public:
    enum class Verdict { calm, undecided, restless };

    /// Compares with the look that began the present stretch. A restless thread begins a new one.
    Verdict look(const procfs::Task& task);

    /// Begins a new stretch. Call it after a stop, which counts as a sleep.
    void restart(const procfs::Task& task) { begin_stretch(Counters::of(task)); }

    /// Whether it is calm, for a caller that looks many times a second. Calm lasts from one stretch into the
    /// next. Many stops would sooner or later meet a large write, so one of those rules them out for seconds.
    bool look_often(const procfs::Task& task);
    /// Takes the place of `restart` for such a caller.
    void allow_for_stop();

private:
    struct Counters {
        std::uint64_t run_nanoseconds = 0;
        std::uint64_t user_ticks = 0;
        std::uint64_t sleeps = 0;
        std::uint64_t turns = 0;
        std::uint64_t bytes = 0;
        std::uint64_t written = 0;  ///< The part of those that went out.
        std::uint64_t transfers = 0;
        std::string children;

        static Counters of(const procfs::Task& task);
    };

    [[nodiscard]] Verdict judge(const Counters& now) const;
    void begin_stretch(Counters now, bool after_calm = false);

    std::optional<Counters> start_;
    bool after_calm_ = false;  ///< Whether the stretch follows on a calm one.
    Deadline wary_until_;
};

}  // namespace ranktop::target
