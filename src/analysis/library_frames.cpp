#include "analysis/library_frames.hpp"

#include "base/text.hpp"
#include "model/frame_memo.hpp"
#include "model/native_origin.hpp"

namespace ranktop {
namespace {

std::optional<Library> native_library(const Frame& frame) {
    const auto library = base_name(frame.library);
    const auto path = frame.file.empty() ? library : base_name(frame.file);
    switch (origin_of(frame)) {
        case Origin::runtime: return Library{"libc", path};
        case Origin::mpi: return Library{"MPI", path};
        case Origin::library: {
            const auto package = python_library_of(frame.library);
            return Library{package ? package->name : library.substr(0, library.find('.')), path};
        }
        case Origin::own: break;
    }
    // A system header's code is compiled into the user's program.
    if (frame.file.starts_with("/usr/include/") || frame.file.contains("/include/c++/"))
        return Library{standard_library, path};
    return std::nullopt;
}

}  // namespace

std::optional<Library> library_of(const Frame& frame) {
    if (frame.kind == FrameKind::native) return native_library(frame);
    return python_library_of(frame.file);
}

std::size_t inherited_frames(const Stack& stack) {
    const auto frames = stack.frames();
    std::size_t count = 0;
    for (std::size_t depth = 1; depth + 1 < frames.size(); ++depth) {
        const bool follows_fork =
            depth == count || frames[depth - 1]->file.ends_with("/multiprocessing/popen_fork.py");
        if (follows_fork && frames[depth]->file.ends_with("/multiprocessing/process.py")) count = depth + 1;
    }
    return count;
}

std::optional<std::size_t> innermost_user_frame(const Stack& stack) {
    const auto frames = stack.frames();
    // Code without a source file, such as a dataclass's `<string>` or a stripped library, is the user's only
    // if nothing else is.
    std::optional<std::size_t> sourceless;
    for (auto depth = frames.size(); depth-- > 0;) {
        if (remembered<library_of>(frames[depth])) continue;
        if (const auto& file = frames[depth]->file; !file.empty() && !file.starts_with('<')) return depth;
        if (!sourceless) sourceless = depth;
    }
    return sourceless;
}

}  // namespace ranktop
