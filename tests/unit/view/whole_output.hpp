#pragma once

// What `once` prints in pieces, as one string.

#include <string>

#include "view/json/documents.hpp"
#include "view/text/stacks/snapshot_text.hpp"

namespace ranktop {

inline JsonSink appending_to(std::string& text) {
    return [&text](std::string_view piece) {
        text += piece;
        return Result<>();
    };
}

inline std::string snapshot_json(const Snapshot& snapshot) {
    std::string json;
    write_snapshot_json(snapshot, appending_to(json)).value();
    return json;
}

inline std::string snapshot_text(const Snapshot& snapshot, const SnapshotTextOptions& options,
                                 const TextStyle& style) {
    std::string text;
    write_snapshot_text(snapshot, options, style, appending_to(text)).value();
    return text;
}

}  // namespace ranktop
