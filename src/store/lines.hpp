#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "model/moment.hpp"

// The lines of a recording, apart from what they say of the job. See docs/reference/recording-format.md.
namespace ranktop::store {

inline constexpr int format_version = 1;
inline constexpr std::string_view format_name = "ranktop-recording";
inline constexpr std::string_view end_line = "{\"type\":\"end\"}\n";

enum class LineType { header, full, change, index, end, other };

LineType type_of(JsonValue line);

std::string header_line();
/// Fails for a header or a full snapshot in a version that we cannot read.
Result<> check_version(JsonValue line);

/// Nothing unless it is a number of seconds between 1970 and 2200.
std::optional<WallClock::time_point> time_of(JsonValue seconds);
std::int64_t milliseconds_between(WallClock::time_point earlier, WallClock::time_point later);

/// Opens the object of the last sample of `segment`: a full snapshot if it is the only one, else a change.
void open_sample_line(JsonWriter& json, std::span<const Moment> segment);
/// `before` is null for a full snapshot.
std::optional<Moment> moment_of(JsonValue line, const Moment* before);

/// What stands for a full snapshot and its changes when a recording is opened.
struct SegmentIndex {
    std::uint64_t bytes = 0;  ///< From the start of the full snapshot to that of the index.
    std::vector<Moment> moments;
    bool ended = false;
};

std::string index_line(const SegmentIndex& index);
std::optional<SegmentIndex> parse_index(std::string_view line);

}  // namespace ranktop::store
