#pragma once

#include <span>
#include <string>

#include "analysis/profile/summary.hpp"

namespace ranktop {

/// What `profile --format json` prints: one line, with its newline. `files` are those that were written.
std::string profile_json(const Profile& profile, const ProfileSummary& summary,
                         std::span<const std::string> files);

}  // namespace ranktop
