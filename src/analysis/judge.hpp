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

}  // namespace ranktop
