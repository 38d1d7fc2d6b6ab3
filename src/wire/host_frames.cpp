#include "wire/host_frames.hpp"

#include <algorithm>

namespace ranktop::wire {

void CommonFrames::make_room_for(std::size_t count) {
    room_ = std::clamp<std::size_t>(count, room_, NumberedFrame::unnumbered);
}

NumberedFrame CommonFrames::add(FrameRef frame) {
    if (const auto known = numbers_.find(frame); known != numbers_.end())
        return {known->first, known->second, this};
    if (frames_.size() >= room_) return {std::move(frame)};
    numbers_.emplace(frame, frames_.size());
    frames_.push_back(frame);
    return {std::move(frame), static_cast<char16_t>(frames_.size() - 1), this};
}

void HostFrames::put(std::size_t slot, NumberedFrame frame) {
    numbers_.put(slot, frame.number);
    if (frame.number == NumberedFrame::unnumbered) {
        own_.resize(std::max(own_.size(), slot + 1));
        own_[slot] = std::move(frame.frame);
        return;
    }
    common_ = frame.common;
    if (slot < own_.size()) own_[slot].reset();
}

}  // namespace ranktop::wire
