#include "analysis/hang/sites.hpp"

#include <algorithm>
#include <ranges>

#include "analysis/hang/source_text.hpp"
#include "analysis/library_frames.hpp"
#include "model/frame_memo.hpp"
#include "model/steady_stack.hpp"

namespace ranktop::hang {
namespace {

using Frames = std::span<const FrameRef>;

bool is_standard(const Frame& frame) {
    const auto library = library_of(frame);
    return library && (frame.kind == FrameKind::native || library->name == standard_library);
}

std::optional<Loop> innermost_loop(Frames frames, const SourceLines* sources) {
    for (const auto& frame : std::views::reverse(frames)) {
        const auto* source = remembered<is_standard>(frame) ? nullptr : trusted_source(sources, *frame);
        if (source != nullptr && !source->loop.empty()) return Loop::parse(source->loop);
    }
    return std::nullopt;
}

std::size_t hash_of_place(Frames frames) {
    std::size_t hash = 0;
    for (const auto& frame : frames) {
        if (!remembered<is_standard>(frame)) hash = hash * 31 + frame.hash();
    }
    return hash;
}

/// The innermost frame before a wait that the user wrote, or failing that any that is not a mere helper's.
std::size_t telling_depth(const Stack& stack, const std::optional<PeerWait>& wait) {
    const auto frames = stack.frames().first(wait ? wait->depth + 1 : stack.frames().size());
    const auto inherited = inherited_frames(stack);
    const auto own = innermost_user_frame(Stack({frames.begin(), frames.end()}));
    if (own && *own >= inherited) return *own;
    for (auto depth = frames.size(); depth-- > 0;) {
        if (frames[depth]->kind == FrameKind::python) return depth;
    }
    return std::min(steady_stack(stack).frames().size(), frames.size()) - 1;
}

Site site_of(const Stack& stack, const SourceLines* sources) {
    const auto frames = stack.frames();
    if (frames.empty()) return {};
    Site site{.wait = peer_wait_of(stack, sources), .awaits_gil = awaits_gil(stack)};
    site.frame = &*frames[telling_depth(stack, site.wait)];
    site.source = trusted_source(sources, *site.frame);
    site.in_users_file = !library_of(*site.frame);
    site.has_native =
        std::ranges::any_of(frames, [](const auto& frame) { return frame->kind == FrameKind::native; });
    for (const auto& frame : frames) {
        if (frame->kind == FrameKind::python) site.python_place = site.python_place * 31 + frame.hash();
    }
    site.in_torchs_code = runs(stack, "", "c10") || runs(stack, "/torch/autograd/");
    site.in_own_code = !library_of(*frames.back());

    const auto above_wait = frames.first(site.wait ? site.wait->depth + 1 : frames.size());
    site.loop =
        innermost_loop(above_wait.subspan(std::min(inherited_frames(stack), above_wait.size())), sources);
    if (site.loop && site.loop->polls && (!site.loop->works || site.loop->keeps_alive)) {
        site.wait = site.loop->polls;
        site.place = std::hash<std::string>()(site.loop->header);
    } else if (site.wait) {
        site.place = hash_of_place(above_wait);
    } else {
        site.place = hash_of_place(steady_stack(stack).frames());
    }
    return site;
}

}  // namespace

std::optional<Place> Site::place_on(int rank) const {
    if (frame == nullptr) return std::nullopt;
    return Place{rank, frame->function, frame->file, frame->line, source == nullptr ? "" : source->text};
}

const Site& Sites::of(const Stack& stack) {
    return known_.of(stack, [this](const Stack& kept) { return site_of(kept, sources_); });
}

const SourceLine* Sites::source_of(const Frame& frame) const {
    return trusted_source(sources_, frame);
}

bool runs(const Stack& stack, std::string_view file, std::string_view function) {
    return std::ranges::any_of(stack.frames(), [&](const FrameRef& frame) {
        return frame->file.contains(file) && frame->function.contains(function);
    });
}

}  // namespace ranktop::hang
