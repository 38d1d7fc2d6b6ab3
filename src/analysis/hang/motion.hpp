#pragma once

#include <string>
#include <vector>

#include "analysis/hang/track.hpp"

namespace ranktop::hang {

/// A variable whose value did not stay the same.
struct Change {
    std::string name;
    std::string from;
    std::string to;
    bool is_number = false;
    bool is_private = true;   ///< Whether no other thread can have changed it.
    bool is_waiting = false;  ///< Whether it counts tries or tells the time, which is no progress.

    /// `step went from 3 to 9`.
    [[nodiscard]] std::string text() const;
};

/// How a thread moved over the looks. Motion is not yet progress.
struct Motion {
    bool ran = true;  ///< Whether it had a CPU at all. True where that is not known.
    std::uint64_t wakings = 0;
    double cpu_share = 0;
    double running_share = 0;  ///< Of the looks in which it was not blocked.
    std::size_t places = 0;
    bool has_digest = false;
    bool digest_moved = false;
    const Loop* loop = nullptr;   ///< The one in which nearly all looks found it.
    std::vector<Change> changes;  ///< The most telling first.

    /// The first that is progress. Null if there is none.
    [[nodiscard]] const Change* progress() const;
};

/// `Motion::ran` and `Motion::loop`, which are all that is asked of most ranks of a job that advances.
bool has_run(const ThreadTrack& thread);
const Loop* usual_loop(const ThreadTrack& thread);

Motion motion_of(const ThreadTrack& thread, const ProcessTrack& process);

}  // namespace ranktop::hang
