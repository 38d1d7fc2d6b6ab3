#include "view/text/place_text.hpp"

#include <fmt/core.h>

#include "analysis/library_frames.hpp"
#include "base/text.hpp"
#include "view/text/stacks/native_names.hpp"

namespace ranktop {
namespace {

constexpr int native_name_width = 48;

std::string name_of(const Frame& frame) {
    if (frame.kind == FrameKind::python) return frame.function;
    return short_native_name(frame.function, native_name_width, ascii_glyphs);
}

/// Decorators and module calls say nothing of what is being done.
bool is_plumbing(const Frame& frame) {
    return frame.function.starts_with('_') || frame.function.contains("wrapper") ||
           frame.function == "decorate_context" || frame.function == "inner";
}

/// `forward (train.py:7)`, with the file's name alone.
std::string call_text(const Frame& frame) {
    const auto file = base_name(frame.file.empty() ? frame.library : frame.file);
    if (file.empty()) return name_of(frame);
    return fmt::format("{} ({}{})", name_of(frame), file, frame.line ? fmt::format(":{}", *frame.line) : "");
}

}  // namespace

std::string place_text(const PlaceGroup& group) {
    const auto frames = group.stack.frames();
    if (frames.empty()) return fmt::format("no stack ({})", to_string(group.state));
    const auto depth = innermost_user_frame(group.stack).value_or(frames.size() - 1);
    auto text = call_text(*frames[depth]);
    for (const auto& frame : frames.subspan(depth + 1)) {
        if (!is_plumbing(*frame) || &frame == &frames.back()) return text + " > " + name_of(*frame);
    }
    return text;
}

}  // namespace ranktop
