#pragma once

#include <string>

#include "dist/check/report.hpp"

namespace ranktop::cli {

std::string check_text(const dist::CheckReport& report);
std::string check_json(const dist::CheckReport& report);

}  // namespace ranktop::cli
