#pragma once

#include <string>
#include <string_view>

#include "analysis/resources/history.hpp"

namespace ranktop {

/// What a row stands for.
enum class CsvRows { job, ranks, gpus };

std::string usage_csv_heading(CsvRows rows);

/// The rows of one sample, which `history` has just been given. A megabyte is a million bytes.
std::string usage_csv_rows(CsvRows rows, const Snapshot& snapshot, const ResourceHistory& history,
                           double seconds);

/// Untrusted text as a cell that no spreadsheet takes for a formula.
std::string csv_text(std::string_view text);

}  // namespace ranktop
