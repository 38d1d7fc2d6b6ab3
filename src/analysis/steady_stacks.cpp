#include "analysis/steady_stacks.hpp"

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "model/native_origin.hpp"
#include "model/steady_stack.hpp"

namespace ranktop {
namespace {

/// The library, the function, and the place in it.
using Call = std::tuple<std::string_view, std::string_view, std::string_view, std::optional<int>>;

Call call_of(const Frame& frame) {
    const auto library = base_name(frame.library);
    if (origin_of(frame) != Origin::runtime) return {library, frame.function, frame.file, frame.line};
    return {library, frame.offset ? std::string_view() : frame.function, {}, {}};
}

bool is_native(const FrameRef& frame) {
    return frame->kind == FrameKind::native;
}

}  // namespace

std::size_t SteadyStacks::HashCall::operator()(const FrameRef& frame) const {
    const auto [library, function, file, line] = call_of(*frame);
    return std::hash<std::string_view>{}(function) + static_cast<std::size_t>(line.value_or(0));
}

bool SteadyStacks::SameCall::operator()(const FrameRef& left, const FrameRef& right) const {
    return call_of(*left) == call_of(*right);
}

FrameRef SteadyStacks::first_like(const FrameRef& frame) {
    if (!is_native(frame)) return frame;
    const auto [entry, is_new] = first_like_.try_emplace(frame, frame);
    if (is_new) entry->second = *calls_.insert(frame).first;
    return entry->second;
}

Stack SteadyStacks::of(const Stack& stack) {
    return steady_.of(stack, [this](const Stack& kept) { return make_steady(kept); });
}

Stack SteadyStacks::make_steady(const Stack& stack) {
    if (std::ranges::none_of(stack.frames(), is_native)) return stack;

    auto steady = steady_stack(stack);
    std::vector<FrameRef> frames;
    frames.reserve(steady.frames().size());
    for (const auto& frame : steady.frames()) frames.push_back(first_like(frame));
    return std::ranges::equal(frames, steady.frames()) ? steady : Stack(std::move(frames));
}

}  // namespace ranktop
