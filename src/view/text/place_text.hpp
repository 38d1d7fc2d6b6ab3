#pragma once

#include <string>

#include "analysis/timeline/places.hpp"

namespace ranktop {

/// `forward (train.py:7)`, with the file's name alone.
std::string call_text(const Frame& frame);

/// A place in a few words: the user's innermost frame and the library call that it makes, as in
/// `step (train.py:41) > all_reduce`, or else why there is no stack. Untrusted.
std::string place_text(const PlaceGroup& group);

}  // namespace ranktop
