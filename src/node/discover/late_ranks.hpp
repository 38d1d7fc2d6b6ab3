#pragma once

#include <optional>

#include "node/discover/process_table.hpp"

namespace ranktop::discover {

/// The claim of a Python process that its parent made a rank without a launcher, as
/// `torch.multiprocessing.spawn` does. /proc shows only the variables that a process began with, so this
/// looks into its memory. Nothing if it is no such rank, or not yet.
std::optional<launch::Claim> late_claim(const HostProcess& process);

/// What a process's variables say now.
std::optional<launch::Claim> present_claim(const HostProcess& process);

/// Whether `late_claim` is worth its cost.
bool may_be_late_rank(const HostProcess& process);

}  // namespace ranktop::discover
