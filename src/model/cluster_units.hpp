#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/cluster.hpp"

// Amounts and states as Slurm and its users write them.
namespace ranktop::cluster {

inline constexpr std::uint64_t mebibyte = 1 << 20;

/// `62.5G`, `200GB`, `1TiB`, all in powers of 1024. A bare number is of mebibytes.
std::optional<std::uint64_t> parse_memory(std::string_view text);

/// `90` (minutes), `1:30:00`, `2-12`, `90m`, `2h`.
std::optional<std::int64_t> parse_time_span(std::string_view text);

/// How many numbers `0-3,8,10-20:2%4` names.
int count_numbers(std::string_view ranges);

/// The full name for a job state or its short code, in any case.
std::optional<std::string_view> known_job_state(std::string_view word);
/// `PD` for `PENDING`. An unknown state stays as it is.
std::string_view short_job_state(std::string_view state);
Phase phase_of(std::string_view state);

/// Turns `drng*`, `mixed+drain` and the like into scontrol's words.
std::string plain_node_state(std::string_view text);

std::string upper_case(std::string_view text);

Time wall_time();

}  // namespace ranktop::cluster
