#pragma once

#include <span>
#include <string>

#include "model/snapshot.hpp"

namespace ranktop {

/// What `once --format json` prints: one line, with its newline.
std::string snapshot_json(const Snapshot& snapshot);

/// What `jobs --format json` prints: one line, with its newline.
std::string jobs_json(std::span<const Job> jobs);

}  // namespace ranktop
