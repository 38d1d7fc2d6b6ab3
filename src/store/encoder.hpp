#pragma once

#include <cstddef>
#include <memory>

#include "base/json_writer.hpp"
#include "model/snapshot.hpp"

namespace ranktop::store {

/// Writes the snapshots of one segment: the first in full, each later one as what has changed.
class Encoder {
public:
    Encoder();
    ~Encoder();
    Encoder(const Encoder&) = delete;
    Encoder& operator=(const Encoder&) = delete;

    /// False if it cannot be said as a change, or if the tables that a reader must hold have grown large.
    [[nodiscard]] bool can_add(const Snapshot& snapshot) const;

    /// Adds members to the open object of a sample's line.
    void add(const Snapshot& snapshot, JsonWriter& line);

private:
    class Segment;
    std::unique_ptr<Segment> segment_;
};

}  // namespace ranktop::store
