#pragma once

#include <span>

#include "model/probe_report.hpp"

namespace ranktop::drift {

/// What differs between the reports, what is wrong in them, and what is missing from them.
Drift drift_of(std::span<const HostReport> reports);

}  // namespace ranktop::drift
