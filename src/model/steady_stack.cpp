#include "model/steady_stack.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "model/frame_memo.hpp"
#include "model/native_origin.hpp"

namespace ranktop {
namespace {

/// By the words of its name, which is `clock_nanosleep`, `__GI___poll` or the like.
bool blocks(const Frame& frame) {
    static const auto blocking = split_words(
        "sleep usleep nanosleep pause sigsuspend sigwait sigtimedwait wait wait4 waitid waitpid timedwait "
        "clockwait join clockjoin lock futex flock lockf fcntl fcntl64 poll ppoll pwait select pselect "
        "read readv pread pread64 write writev pwrite pwrite64 open open64 openat openat64 fsync fdatasync "
        "recv recvfrom recvmsg send sendto sendmsg accept accept4 connect system syscall raise kill");
    const auto words = split_words(frame.function, "_@");
    return std::ranges::find_first_of(words, blocking) != words.end();
}

bool ends_blocked(std::span<const FrameRef> frames) {
    for (const auto& frame : std::views::reverse(frames)) {
        if (origin_of(*frame) != Origin::runtime) break;
        if (blocks(*frame)) return true;
    }
    return false;
}

Frame without_place(const Frame& frame) {
    return {.kind = frame.kind,
            .function = frame.offset ? std::string(base_name(frame.library)) : frame.function,
            .qualified_name = frame.qualified_name,
            .library = frame.library};
}

Stack first_frames(const Stack& stack, std::size_t count, bool keep_last_place) {
    const auto kept = stack.frames().first(count);
    const bool changes_last = !keep_last_place && *kept.back() != without_place(*kept.back());
    if (count == stack.frames().size() && !changes_last) return stack;
    std::vector<FrameRef> frames(kept.begin(), kept.end());
    if (changes_last) frames.back() = FrameRef(without_place(*kept.back()));
    return Stack(std::move(frames));
}

}  // namespace

Stack steady_stack(const Stack& stack) {
    const auto frames = stack.frames();
    auto tail = frames.size();
    while (tail > 0 && frames[tail - 1]->kind == FrameKind::native) --tail;
    if (tail == frames.size()) return stack;

    for (auto depth = tail; depth < frames.size(); ++depth) {
        if (remembered<is_waiting_call>(frames[depth])) return first_frames(stack, depth + 1, false);
    }
    if (ends_blocked(frames.subspan(tail))) return stack;

    auto count = frames.size();
    while (count > tail && remembered<origin_of>(frames[count - 1]) != Origin::own) --count;
    if (count == 0) count = frames.size();
    // The offset of the innermost frame is that of whichever instruction was running.
    return first_frames(stack, count, count < frames.size() || !frames.back()->offset);
}

Stack python_frames_of(const Stack& stack) {
    std::vector<FrameRef> python;
    std::ranges::copy_if(stack.frames(), std::back_inserter(python),
                         [](const FrameRef& frame) { return frame->kind == FrameKind::python; });
    return python.size() == stack.frames().size() ? stack : Stack(std::move(python));
}

}  // namespace ranktop
