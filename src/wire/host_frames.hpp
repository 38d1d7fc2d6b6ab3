#pragma once

#include <limits>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/stack.hpp"
#include "wire/host_table.hpp"

namespace ranktop::wire {

class CommonFrames;

/// A frame, and its place among the CommonFrames if it has one.
struct NumberedFrame {
    static constexpr char16_t unnumbered = std::numeric_limits<char16_t>::max();

    FrameRef frame;
    char16_t number = unnumbered;
    const CommonFrames* common = nullptr;
};

/// The first frames that any host has sent. They are kept for good, so that a host's table needs two bytes
/// for one.
class CommonFrames {
public:
    void make_room_for(std::size_t count);
    /// An equal frame gets the same number, as stacks are compared by those.
    NumberedFrame add(FrameRef frame);
    const FrameRef& operator[](char16_t number) const { return frames_[number]; }

private:
    std::vector<FrameRef> frames_;
    std::unordered_map<FrameRef, char16_t> numbers_;
    std::size_t room_ = 0;
};

/// A HostTable of frames, in a quarter of the space. The CommonFrames must outlive it.
class HostFrames {
public:
    [[nodiscard]] std::size_t size() const { return numbers_.size(); }
    [[nodiscard]] char16_t number_at(std::size_t slot) const { return numbers_.at(slot); }
    [[nodiscard]] const FrameRef& at(std::size_t slot) const {
        return number_at(slot) == NumberedFrame::unnumbered ? *own_[slot] : (*common_)[number_at(slot)];
    }
    void put(std::size_t slot, NumberedFrame frame);
    void prefetch() const { numbers_.prefetch(); }

private:
    HostTable<char16_t> numbers_;
    std::vector<std::optional<FrameRef>> own_;
    const CommonFrames* common_ = nullptr;
};

}  // namespace ranktop::wire
