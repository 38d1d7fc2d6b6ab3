#pragma once

#include <string>

#include "analysis/profile/sites.hpp"

// A profile's stacks and their counts, for other tools to draw.
namespace ranktop {

/// A `frame;frame count` line for each stack, summed over all ranks. A frame is `function (file:line)`.
std::string folded_stacks(const Profile& profile, Detail detail);

/// A file for speedscope, with a profile of all ranks together and then one of each.
std::string speedscope_json(const Profile& profile, Detail detail);

}  // namespace ranktop
