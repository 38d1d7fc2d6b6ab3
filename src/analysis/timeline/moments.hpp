#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/moment.hpp"

// Finding places on a timeline. All results are indices into it.
namespace ranktop {

using Moments = std::span<const Moment>;

/// How long a verdict looks back, unless the user says otherwise.
inline constexpr Duration usual_window = std::chrono::seconds(3);

/// The last sample taken at or before `time`, or else the first. There must be one.
std::size_t moment_at(Moments moments, WallClock::time_point time);

/// The first sample of a window that ends at `last`. It reaches further back where that would hold too few.
std::size_t window_begin(Moments moments, std::size_t last, Duration window = usual_window);

/// The nearest sample after, or before, `from` at which a rank has moved or the verdict has changed.
std::optional<std::size_t> next_change(Moments moments, std::size_t from);
std::optional<std::size_t> previous_change(Moments moments, std::size_t from);

/// A stretch in which the job was judged to hang.
struct Hang {
    std::size_t begin = 0;   ///< Where it came to stand, which is before anyone could tell.
    std::size_t judged = 0;  ///< The first sample with that verdict.
    std::size_t last = 0;    ///< The last one.

    bool operator==(const Hang&) const = default;
};

/// Oldest first. Samples without a verdict do not interrupt one.
std::vector<Hang> hangs_of(Moments moments);

}  // namespace ranktop
