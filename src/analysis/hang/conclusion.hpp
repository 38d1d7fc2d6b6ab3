#pragma once

#include "analysis/hang/situation.hpp"

namespace ranktop::hang {

/// A verdict without its findings.
struct Conclusion {
    Verdict verdict;
    Grip grip = Grip::idle;  ///< The firmest among the causes of a hang.
};

Conclusion conclude(const Situation& situation);

}  // namespace ranktop::hang
