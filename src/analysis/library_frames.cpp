#include "analysis/library_frames.hpp"

#include "base/text.hpp"
#include "model/native_origin.hpp"

namespace ranktop {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view standard_library = "stdlib";

Library package_at(std::string_view path) {
    return {path.substr(0, path.find_first_of("/.")), path};
}

std::optional<Library> installed_package(std::string_view file) {
    for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
        const auto at = file.rfind(folder);
        if (at == npos) continue;
        auto path = file.substr(at + folder.size());
        if (const auto egg = path.find(".egg/"); egg != npos) path.remove_prefix(egg + 5);
        return package_at(path);
    }
    return std::nullopt;
}

std::optional<Library> standard_module(std::string_view file) {
    if (file.starts_with("<frozen ")) return Library{standard_library, file};
    for (const std::string_view folder : {"/lib/python3", "/lib64/python3"}) {
        const auto at = file.rfind(folder);
        if (at == npos) continue;
        const auto rest = file.substr(at + folder.size());
        const auto end = rest.find_first_not_of(".0123456789t");
        if (end != npos && rest[end] == '/') return Library{standard_library, rest.substr(end + 1)};
    }
    return std::nullopt;
}

std::optional<Library> native_library(const Frame& frame) {
    const auto library = base_name(frame.library);
    const auto path = frame.file.empty() ? library : base_name(frame.file);
    switch (origin_of(frame)) {
        case Origin::runtime: return Library{"libc", path};
        case Origin::mpi: return Library{"MPI", path};
        case Origin::library: {
            auto package = installed_package(frame.library);
            if (!package) package = standard_module(frame.library);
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
    if (const auto package = installed_package(frame.file)) return package;
    return standard_module(frame.file);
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
        if (library_of(*frames[depth])) continue;
        if (const auto& file = frames[depth]->file; !file.empty() && !file.starts_with('<')) return depth;
        if (!sourceless) sourceless = depth;
    }
    return sourceless;
}

}  // namespace ranktop
