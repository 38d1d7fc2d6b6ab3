#pragma once

#include <functional>
#include <string_view>

#include "analysis/profile/sites.hpp"

// A profile's timeline as nested slices, with a track for each rank. It is handed over in pieces, as it may
// be long, up to the sink's first error.
namespace ranktop {

using TraceSink = std::function<Result<>(std::string_view)>;

/// In Perfetto's own format, which is Protocol Buffers.
Result<> write_perfetto_trace(const Profile& profile, Detail detail, const TraceSink& sink);

/// In the Trace Event Format, which is JSON. Perfetto reads it too.
Result<> write_json_trace(const Profile& profile, Detail detail, const TraceSink& sink);

}  // namespace ranktop
