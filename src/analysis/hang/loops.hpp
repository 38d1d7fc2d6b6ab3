#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/hang/peer_waits.hpp"

namespace ranktop::hang {

/// What the source of a short loop says about it. A loop that waits and a loop that works both move, and
/// often both count; their text tells them apart.
struct Loop {
    std::string header;
    bool counted = false;          ///< A `for` over something.
    bool unconditional = false;    ///< `while True`.
    bool timed = false;            ///< Its condition asks only the clock.
    bool negated = false;          ///< `while not ...`.
    bool condition_works = false;  ///< Its condition calls something that may be the work.
    bool has_exit = false;
    bool sleeps = false;
    bool writes = false;
    bool works = false;         ///< Its body does more than sleep, count, test and log.
    bool is_arithmetic = true;  ///< It has only plain variables, so that all it changes can be seen.
    /// It polls for a peer in its condition, and between sleeps only exchanges messages.
    bool keeps_alive = false;
    std::optional<PeerWait> polls;
    std::vector<std::string> names;
    std::vector<std::string> tested;    ///< The names in its conditions.
    std::vector<std::string> counters;  ///< The names that it only counts up or down.

    static Loop parse(std::span<const std::string> lines);
};

/// `tries`, `last_poll`: what a program counts while it waits.
bool names_waiting(std::string_view variable);

/// `step`, `rows_done`: what it counts while it works.
bool names_work(std::string_view variable);

}  // namespace ranktop::hang
