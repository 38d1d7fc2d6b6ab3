#pragma once

#include <string>

#include "analysis/timeline/places.hpp"

namespace ranktop {

/// A place in a few words: the user's innermost frame and the library call that it makes, as in
/// `step (train.py:41) > all_reduce`, or else why there is no stack. Untrusted.
std::string place_text(const PlaceGroup& group);

}  // namespace ranktop
