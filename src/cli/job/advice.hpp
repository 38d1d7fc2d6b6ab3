#pragma once

#include "cli/flags/arguments.hpp"
#include "model/verdict.hpp"

namespace ranktop::cli {

/// Gives the commands that a verdict suggests the flags that chose and reached its job or recording, so that
/// they can be pasted.
void aim_advice(Verdict& verdict, const Arguments& typed);

}  // namespace ranktop::cli
