#pragma once

#include <cstdint>

#include "model/cluster_feed.hpp"

// When to ask Slurm again. Times are in milliseconds since 1970, and `chance` is from 0 to 1.
namespace ranktop::slurm {

/// The refresh, doubled for each failure in a row after the first: at most eight times it, or five minutes.
std::int64_t pause_after(const cluster::Attempt& attempt, std::int64_t refresh_ms);

/// Whoever asked last is early, and the others leave it time to finish, so that the role stays with one.
std::int64_t next_turn(const cluster::Attempt& attempt, std::int64_t refresh_ms, bool asked_last,
                       double chance);

/// Until when a site's publisher counts as alive.
std::int64_t site_lapses(const cluster::Attempt& attempt, double chance);

}  // namespace ranktop::slurm
