#pragma once

#include <memory>

#include "base/json_reader.hpp"
#include "model/snapshot.hpp"

namespace ranktop::store {

/// Follows the lines of one segment: a full snapshot, then its changes.
class Decoder {
public:
    Decoder();
    ~Decoder();
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;

    /// False if the line makes no sense, or would take an absurd amount of memory. It is of no use then.
    [[nodiscard]] bool apply(JsonValue line);

    /// Shares what has not changed with the snapshots before it.
    [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() const;

private:
    class Segment;
    std::unique_ptr<Segment> segment_;
};

}  // namespace ranktop::store
