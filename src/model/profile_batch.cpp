#include "model/profile_batch.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/native_origin.hpp"

namespace ranktop {

SampleTally& SampleTally::operator+=(const SampleTally& other) {
    taken += other.taken;
    late += other.late;
    unread += other.unread;
    without_native += other.without_native;
    return *this;
}

Stack profiled_stack(const Stack& stack) {
    const auto all = stack.frames();
    auto first =
        std::ranges::find_if(all, [](const FrameRef& frame) { return frame->kind == FrameKind::python; });
    const auto is_own = [](const FrameRef& frame) { return origin_of(*frame) == Origin::own; };
    if (first == all.end() || std::any_of(all.begin(), first, is_own)) first = all.begin();
    if (all.empty() || (first == all.begin() && !all.back()->offset)) return stack;

    std::vector<FrameRef> frames(first, all.end());
    if (const auto& last = *all.back(); last.offset) {
        frames.back() = FrameRef({.kind = FrameKind::native,
                                  .function = std::string(base_name(last.library)),
                                  .library = last.library});
    }
    return Stack(std::move(frames));
}

}  // namespace ranktop
