#pragma once

#include "base/json_writer.hpp"
#include "model/snapshot.hpp"

namespace ranktop {

/// Adds the keys `counters` and `comm` to a rank's object.
void write_evidence(JsonWriter& json, const Rank& rank);

}  // namespace ranktop
