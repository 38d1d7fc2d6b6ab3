#pragma once

#include "analysis/resources/usage_run.hpp"
#include "view/plot/plot.hpp"

namespace ranktop {

/// A panel for each kind of figure that is known, and for a job of several ranks one beside it that compares
/// them. It points into `run`.
Plot usage_plot(const UsageRun& run);

}  // namespace ranktop
