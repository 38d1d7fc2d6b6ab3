#pragma once

#include <functional>
#include <memory>

#include "analysis/look_history.hpp"
#include "analysis/timeline/places.hpp"

namespace ranktop {

/// Keeps a verdict current for a screen that may be open all day. Looks with evidence cost several times what
/// plain ones do, and pause running threads. So it observes for a window and then rests, the longer the more
/// often the verdict has been the same, unless the plain looks show a change.
class LiveVerdict {
public:
    using SnapshotPtr = std::shared_ptr<const Snapshot>;
    using Judge = std::function<Verdict(Looks)>;

    /// A look that comes this much before it is due will do.
    static constexpr Duration slack = std::chrono::milliseconds(50);

    /// It never rests for less than `least_rest`.
    LiveVerdict(Judge judge, Duration least_rest);

    /// When the next look with evidence should be taken.
    [[nodiscard]] Deadline due() const { return due_; }
    void end_rest() { due_ = {}; }
    /// Whether a look with evidence that begins then completes a verdict. It need not be packed, as it is
    /// kept only if it is.
    [[nodiscard]] bool ends_window(Deadline began) const;

    /// Takes every look at a job, with evidence or without. If evidence keeps coming
    /// unasked, as for a recording, the verdict follows it.
    void observe(const SnapshotPtr& look, Deadline began, Duration took);

    /// Null until a window has been seen.
    [[nodiscard]] const std::shared_ptr<const Verdict>& verdict() const { return verdict_; }
    /// The end of what it rests on.
    [[nodiscard]] WallClock::time_point seen_until() const { return seen_until_; }
    /// The job has changed since in a way that may overturn it.
    [[nodiscard]] bool in_doubt() const { return in_doubt_; }

private:
    void watch_places(const Snapshot& look, Deadline time);
    void begin_window(const SnapshotPtr& look, Deadline began, Duration took);
    void fill_window(const SnapshotPtr& look, Deadline began, Duration took);
    void judge_window(Deadline time);
    void lengthen_hang(const SnapshotPtr& look, Deadline began, Duration took);
    void settle(Verdict verdict, const Snapshot& last, Deadline time);

    Judge judge_;
    Duration least_rest_;

    LookHistory window_;
    LookHistory hang_;  ///< From the window in which the job was found to hang.
    bool observing_ = false;
    bool has_had_evidence_ = false;
    Deadline due_, window_end_, looked_at_, settled_at_;
    Duration rest_{};
    Duration wariness_{};  ///< The part of a rest that no change cuts short. False alarms lengthen it.

    std::shared_ptr<const Verdict> verdict_;
    WallClock::time_point seen_until_;
    bool in_doubt_ = false;

    Places places_;
    RankSet movers_;  ///< Those that moved while the job was observed.
    Deadline moved_at_;
};

}  // namespace ranktop
