#include "analysis/folds.hpp"

#include <algorithm>
#include <optional>

#include "analysis/library_frames.hpp"
#include "model/native_origin.hpp"

namespace ranktop {
namespace {

constexpr std::size_t longest_period = 24;
constexpr std::size_t fewest_repeats = 3;

/// The copies that follow a cycle which starts at `begin`.
std::optional<Stretch> repeats_after(std::span<const FrameRef> frames, std::size_t begin, std::size_t end) {
    for (std::size_t period = 1; period <= longest_period; ++period) {
        auto next = begin + period;
        if (next + (period * fewest_repeats) > end) break;
        while (next < end && frames[next] == frames[next - period]) ++next;
        const auto copies = ((next - begin) / period) - 1;
        if (copies >= fewest_repeats) {
            return Stretch{Stretch::Kind::repeats, begin + period, begin + (period * (copies + 1)), period};
        }
    }
    return std::nullopt;
}

/// The innermost Python frame, and the waiting call below it. Each is past the end if there is none.
std::pair<std::size_t, std::size_t> landmarks(std::span<const FrameRef> frames) {
    auto tail = frames.size();
    while (tail > 0 && frames[tail - 1]->kind == FrameKind::native) --tail;
    auto call = tail;
    while (call < frames.size() && !is_waiting_call(*frames[call])) ++call;
    return {tail > 0 ? tail - 1 : frames.size(), call};
}

}  // namespace

std::vector<Stretch> fold_frames(const Stack& stack, std::size_t begin, std::size_t end, Folding folding) {
    const auto frames = stack.frames();
    const auto user = innermost_user_frame(stack);
    const auto marks = landmarks(frames);
    const auto is_foldable = [&](std::size_t depth) {
        const bool kept = depth + 1 == frames.size() || (depth == begin && begin > 0) ||
                          depth == marks.first || depth == marks.second;
        return folding == Folding::repeats_and_libraries && user && depth != *user + 1 && !kept &&
               library_of(*frames[depth]);
    };

    std::vector<Stretch> stretches;
    bool in_library = false;
    for (auto depth = begin; depth < end;) {
        const auto next_kept = user && depth <= *user ? *user : frames.size() - 1;
        const auto repeats =
            folding == Folding::none ? std::nullopt : repeats_after(frames, depth, std::min(end, next_kept));
        for (const auto stop = repeats ? repeats->begin : depth + 1; depth < stop; ++depth) {
            const bool foldable = is_foldable(depth);
            if (foldable && in_library) {
                stretches.back().kind = Stretch::Kind::library;
                stretches.back().end = depth + 1;
            } else {
                stretches.push_back({Stretch::Kind::frame, depth, depth + 1});
            }
            in_library = foldable;
        }
        if (repeats) {
            stretches.push_back(*repeats);
            depth = repeats->end;
            in_library = false;
        }
    }
    return stretches;
}

}  // namespace ranktop
