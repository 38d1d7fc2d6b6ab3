#pragma once

#include "analysis/hang/situation.hpp"

namespace ranktop::hang {

/// Adds the findings, and the evidence on what was and was not seen.
void add_findings(Verdict& verdict, const Situation& situation);

}  // namespace ranktop::hang
