#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/json_reader.hpp"
#include "model/snapshot.hpp"
#include "store/py_spy.hpp"

namespace ranktop::store {

/// Reads the lines of a recording by mpiptop: its metadata, then an event for each time that a stack changed.
class MpiptopParser {
public:
    static bool recognises(JsonValue line);

    /// Null for metadata. A failure with the code ENOTSUP holds for the whole file.
    Result<std::shared_ptr<const Snapshot>> take(JsonValue line);

private:
    Result<> take_metadata(JsonValue metadata);
    Result<std::shared_ptr<const Snapshot>> take_event(JsonValue event);
    Process process_of(JsonValue entry);

    Job job_{.id = "mpiptop"};
    std::map<int, Rank> ranks_;  ///< As last seen.
    WallClock::time_point time_;
    PySpyParser dumps_;
};

}  // namespace ranktop::store
