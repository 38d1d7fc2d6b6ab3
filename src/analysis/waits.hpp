#pragma once

#include <span>
#include <vector>

#include "analysis/variables.hpp"

namespace ranktop {

/// Threads that wait alike.
struct WaitGroup {
    Wait wait;  ///< What they have in common, with the longest of their times.
    RankSet ranks;
    std::string example;  ///< One of their subjects, if these differ.
    bool times_differ = false;
};

/// At most a few groups for each kind of wait, in the order of the kinds. Waits that add nothing to a stack
/// are left out: those on a futex, in a poll, or in the nap of a polling loop.
std::vector<WaitGroup> group_waits(std::span<const RankThread> threads);

}  // namespace ranktop
