#pragma once

#include <string>

#include "analysis/profile/summary.hpp"
#include "view/text/text_style.hpp"

namespace ranktop {

/// What `profile` prints: where the time went, which ranks waited for peers, and where ranks differ.
std::string profile_text(const Profile& profile, const ProfileSummary& summary, const TextStyle& style);

}  // namespace ranktop
