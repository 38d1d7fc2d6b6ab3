#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "store/frames.hpp"
#include "store/lines.hpp"

namespace ranktop::store {

/// A full snapshot and the changes that follow it.
struct Segment {
    std::uint64_t offset = 0;
    std::size_t first = 0;  ///< The index of its first sample in the recording.
    std::size_t count = 0;
};

/// Where a recording's samples are, and its timeline. It trusts the index of a segment where there is one,
/// and reads the frames where there is none.
class Catalog {
public:
    /// A file up to this size has all its checksums checked, so that any damage is known at once.
    static constexpr std::uint64_t small_file_bytes = std::uint64_t{4} << 20;

    /// What follows the last sound frame, if anything does.
    struct Tail {
        std::uint64_t offset = 0;
        FrameReader::Fault fault = FrameReader::Fault::cut;
    };

    /// Takes in what the file has gained since the last call.
    void update(FrameReader& frames);

    [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
    [[nodiscard]] const Segment& segment_of(std::size_t sample) const;
    [[nodiscard]] const std::vector<Moment>& moments() const { return moments_; }
    [[nodiscard]] bool ended() const { return ended_; }
    [[nodiscard]] const std::optional<Tail>& tail() const { return tail_; }
    /// The damage before the tail.
    [[nodiscard]] const std::vector<Error>& problems() const { return problems_; }

private:
    void follow_indices(FrameReader& frames);
    void scan(FrameReader& frames, std::uint64_t end);
    void take_line(std::string_view text);
    void note_damage(Error problem);

    std::vector<Segment> segments_;
    std::vector<Moment> moments_;
    bool ended_ = false;
    std::optional<Tail> tail_;
    std::vector<Error> problems_;
    std::uint64_t offset_ = 0;  ///< How far it has got.
    bool in_segment_ = false;
    bool in_damage_ = false;
};

/// Says what is wrong at an offset, and what that costs.
Error describe_fault(FrameReader::Fault fault, std::uint64_t offset);

}  // namespace ranktop::store
