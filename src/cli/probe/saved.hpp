#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/probe_report.hpp"

namespace ranktop::cli {

/// The hosts in what `probe --format json` or sysprobe printed, with secrets masked. An error names the file
/// and the place in it.
Result<std::vector<HostReport>> read_saved_reports(const std::string& path, std::uint64_t salt);

}  // namespace ranktop::cli
