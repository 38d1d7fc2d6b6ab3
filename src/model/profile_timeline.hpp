#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ranktop {

/// A place in a profile's list of stacks.
using StackId = std::uint32_t;

/// Which stack each thread had when. Its memory is bounded: once it is full, time is kept more coarsely.
class Timeline {
public:
    static constexpr std::size_t default_capacity = 250'000;
    static constexpr std::size_t max_tracks_per_rank = 64;

    /// A rank's main thread has zeros for `pid` and `tid`, so it comes first and lasts through a restart.
    struct Key {
        int rank = 0;
        int pid = 0;
        int tid = 0;

        auto operator<=>(const Key&) const = default;
    };

    /// Times are in microseconds from the profile's start.
    struct Span {
        std::int64_t start = 0;
        std::int64_t end = 0;
        StackId stack = 0;

        bool operator==(const Span&) const = default;
    };

    struct Track {
        std::string name;
        std::vector<Span> spans;  ///< In order, none empty and none overlapping.
    };

    Timeline() = default;
    explicit Timeline(std::size_t capacity) : capacity_(capacity) {}

    /// A track's spans must come in order; what overlaps an earlier one is cut off.
    void add(Key key, const std::string& name, Span span);

    [[nodiscard]] const std::map<Key, Track>& tracks() const { return tracks_; }
    [[nodiscard]] bool lacks_tracks() const { return lacks_tracks_; }

private:
    void append(Track& track, Span span);
    void coarsen();

    std::size_t capacity_ = default_capacity;
    std::map<Key, Track> tracks_;
    std::map<int, std::size_t> tracks_by_rank_;
    std::size_t size_ = 0;
    std::int64_t grain_ = 1;  ///< All times are multiples of this.
    bool lacks_tracks_ = false;
};

}  // namespace ranktop
