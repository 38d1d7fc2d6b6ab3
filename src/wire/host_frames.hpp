#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "model/stack.hpp"

namespace ranktop::wire {

/// A frame, and its place among the CommonFrames if it has one.
struct NumberedFrame {
    static constexpr std::uint16_t unnumbered = std::numeric_limits<std::uint16_t>::max();

    FrameRef frame;
    std::uint16_t number = unnumbered;
};

/// The first frames that any host has sent. They are kept for good, so that a host's table needs two bytes
/// for one.
class CommonFrames {
public:
    void make_room_for(std::size_t count);
    NumberedFrame add(FrameRef frame);
    const FrameRef& operator[](std::uint16_t number) const { return frames_[number]; }

private:
    std::vector<FrameRef> frames_;
    std::size_t room_ = 0;
};

/// The frames that one host may refer to, by its own numbers for them.
class HostFrames {
public:
    [[nodiscard]] std::size_t size() const { return numbers_.size(); }
    [[nodiscard]] const FrameRef& at(std::size_t slot, const CommonFrames& common) const {
        return numbers_[slot] == NumberedFrame::unnumbered ? *own_[slot] : common[numbers_[slot]];
    }
    /// `slot` may be `size()`, but no more.
    void put(std::size_t slot, NumberedFrame frame);
    void prefetch() const;

private:
    std::vector<std::uint16_t> numbers_;
    std::vector<std::optional<FrameRef>> own_;
};

}  // namespace ranktop::wire
