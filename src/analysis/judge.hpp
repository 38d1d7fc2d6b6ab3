#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/snapshot.hpp"
#include "model/verdict.hpp"

namespace ranktop {

/// Snapshots of one job, oldest first.
using Looks = std::span<const std::shared_ptr<const Snapshot>>;

/// Says how the job did between the first look and the last, from nothing but them. It is at its best with
/// `Extras::evidence` and source lines, and with ten looks or more; with less it says less.
Verdict judge(Looks looks);

/// The cause of an unknown verdict in which all ranks that could be read stood still.
inline constexpr std::string_view stalled_unseen_cause = "waiting_for_unread";

/// Whether nothing was seen to advance: the job is hung, or waits for ranks that cannot be read.
bool shows_stall(const Verdict& verdict);

}  // namespace ranktop
