#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "view/text/line.hpp"

namespace ranktop::cluster {

inline constexpr Style muted{Ink::muted};
inline constexpr Style strong{Ink::plain, true};

/// `512M`, `62.5G`, `1.8T`, in Slurm's powers of 1024.
std::string memory_text(std::uint64_t bytes);
std::string span_text(std::int64_t seconds);
/// `2025-10-23 10:01`, in local time.
std::string date_text(Time time);

/// `in 2h 05m` for a pending job. Empty where Slurm has no estimate.
std::string expected_start_text(const Job& job, Time now);

/// Why a job waits. A reason that is not known here is given in Slurm's words.
std::string plain_reason(const Job& job);

/// Lines in which the cells stand in columns. The first `text_columns` and the last are set left.
std::vector<Line> in_columns(std::span<const std::vector<Line>> rows, std::size_t text_columns = 1);

}  // namespace ranktop::cluster
