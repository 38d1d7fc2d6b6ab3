#pragma once

#include <string>

#include "model/profile.hpp"

// The words for a profile that all its views share. All are printable.
namespace ranktop {

/// `Net.forward (train.py:41)`.
std::string site_label(const Frame& frame);

/// `12.3%`.
std::string share_text(double share);

/// `4 ranks, wall time, 10.0 s at 100 Hz, 3,988 samples, 12 missed (0.3%)`.
std::string profile_facts(const Profile& profile);

/// The job's command, or failing that its id.
std::string profile_title(const Profile& profile);

/// `rank 3 on node02`.
std::string rank_title(int number, const RankProfile& rank);

}  // namespace ranktop
