#pragma once

#include <span>
#include <string>

#include "model/probe_report.hpp"

namespace ranktop {

/// What `probe --format json` prints for this host: its keys at the top. One line, with its newline.
std::string host_report_json(const HostReport& report, const Drift& drift);

/// The same for a job, several hosts or saved reports.
std::string host_reports_json(std::span<const HostReport> reports, const Drift& drift);

}  // namespace ranktop
