#pragma once

#include <span>
#include <vector>

#include "analysis/drift/subject.hpp"

namespace ranktop::drift {

/// The known faults of each subject. `together` says that they run one job, so that a mix is a fault too.
std::vector<KnownFault> findings_of(std::span<const Subject> subjects,
                                    std::span<const Difference> differences, bool together);

}  // namespace ranktop::drift
