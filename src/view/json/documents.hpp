#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/json_writer.hpp"
#include "model/snapshot.hpp"

namespace ranktop {

using JsonSink = std::function<Result<>(std::string_view)>;

/// What `once --format json` prints: one line, with its newline. It comes in pieces, as a large job's is too
/// long to hold, and stops at the sink's first error.
Result<> write_snapshot_json(const Snapshot& snapshot, const JsonSink& sink);

/// What `jobs --format json` prints: one line, with its newline.
std::string jobs_json(std::span<const Job> jobs);

void write_job(JsonWriter& json, const Job& job);
std::string frame_json(const Frame& frame);

}  // namespace ranktop
