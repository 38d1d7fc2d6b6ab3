#pragma once

#include <span>
#include <vector>

#include "analysis/drift/subject.hpp"

namespace ranktop::drift {

/// The keys on which the subjects that know a key disagree.
std::vector<Difference> differences_between(std::span<const Subject> subjects);

}  // namespace ranktop::drift
