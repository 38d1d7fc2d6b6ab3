#pragma once

#include "store/frames.hpp"

namespace ranktop::store {

/// What the first bytes of a file say that it is.
enum class Start {
    unwritten,       ///< Empty, or a part of our header and no more.
    ours,            ///< A recording as we write it.
    damaged_header,  ///< The same, to judge by what follows.
    other,
};

/// Fails for a recording in a version that we cannot read.
Result<Start> examine_start(FrameReader& frames);

}  // namespace ranktop::store
