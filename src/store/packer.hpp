#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/encoder.hpp"
#include "store/frames.hpp"
#include "store/lines.hpp"

namespace ranktop::store {

/// Turns samples into the bytes that continue a recording, and decides when a full snapshot is due.
class Packer {
public:
    /// The process that writes, which each full snapshot names.
    struct Author {
        std::string host;
        int pid = 0;
    };

    struct Packed {
        std::string bytes;
        std::optional<std::size_t> full_at;  ///< Where in them a full snapshot starts, if one does.
    };

    Packer(Author author, Duration longest_segment)
        : author_(std::move(author)), longest_segment_(longest_segment) {}

    Result<std::string> header() { return compressor_.frame_of(header_line()); }
    Result<Packed> sample(const Snapshot& snapshot, Moment moment);
    /// Says that the job has ended.
    Result<std::string> end();
    /// The index of the open segment, if there is one. The next sample is a full snapshot.
    Result<std::string> close_segment();
    /// For when the last bytes could not be written: gives up the open segment, which then has no index.
    void abandon_segment();

private:
    [[nodiscard]] bool full_is_due(const Snapshot& snapshot) const;

    Author author_;
    Duration longest_segment_;
    Compressor compressor_;
    std::optional<Encoder> encoder_;
    SegmentIndex segment_;
    std::uint64_t full_bytes_ = 0;
};

}  // namespace ranktop::store
