#include "model/stack.hpp"

#include <bit>

namespace ranktop {
namespace {

std::size_t mix(std::size_t seed, std::size_t value) {
    return (std::rotl(seed, 23) ^ value) * 0x9e3779b97f4a7c15;
}

}  // namespace

FrameRef::FrameRef(Frame frame) {
    const std::hash<std::string> hash_text;
    const auto hash = mix(mix(hash_text(frame.function), hash_text(frame.file)), frame.line.value_or(0));
    shared_ = Counted<Shared>(std::in_place, std::move(frame), hash);
}

Stack::Stack(std::vector<FrameRef> frames) {
    if (frames.empty()) return;
    std::size_t hash = frames.size();
    for (const auto& frame : frames) hash = mix(hash, frame.hash());
    shared_ = Counted<Shared>(std::in_place, std::move(frames), hash);
}

bool Stack::has_frames_of(const Stack& other) const {
    return shared_ && other.shared_ && hash() == other.hash() && shared_->frames == other.shared_->frames;
}

}  // namespace ranktop
