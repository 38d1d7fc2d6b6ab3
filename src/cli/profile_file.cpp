#include "cli/profile_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "view/flame/stack_lists.hpp"
#include "view/flame/traces.hpp"

namespace ranktop::cli {
namespace {

using Format = ProfileFile::Format;

// The first that fits counts.
constexpr std::array<std::pair<std::string_view, Format>, 10> endings{{
    {".svg", Format::svg},
    {".folded", Format::folded},
    {".collapsed", Format::folded},
    {".pftrace", Format::perfetto},
    {".perfetto-trace", Format::perfetto},
    {".perfetto", Format::perfetto},
    {"trace.json", Format::json_trace},
    {"perfetto.json", Format::json_trace},
    {".speedscope", Format::speedscope},
    {".json", Format::speedscope},
}};

Result<Format> format_of(const std::string& path) {
    const auto name = lower_case(path);
    for (const auto& [ending, format] : endings) {
        if (name.ends_with(ending)) return format;
    }
    return bad_usage(fmt::format("the ending of '{}' names no format of a profile", path),
                     "end it in .svg, .folded, .speedscope.json, .pftrace or .trace.json");
}

std::unexpected<Error> cannot_write(const std::string& path, int code) {
    auto failure = fail_errno("cannot write " + path, code);
    failure.error().remedy = code == ENOENT ? "make its folder, or choose another" : "choose another place";
    return failure;
}

}  // namespace

Result<ProfileFile> ProfileFile::open(const std::string& path) {
    RANKTOP_LET(format, format_of(path));
    // Without O_NONBLOCK, a pipe that nobody reads would hold us up.
    constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK;
    constexpr mode_t mode = 0600;
    Fd file(::open(path.c_str(), flags | O_EXCL, mode));
    const bool is_new = static_cast<bool>(file);
    if (!file && errno == EEXIST) file = Fd(::open(path.c_str(), flags, mode));
    if (!file) return cannot_write(path, errno);
    ::fcntl(file.get(), F_SETFL, 0);
    ProfileFile opened(path, format, std::move(file), is_new);
    // A full disk or quota lets a file be made, and shows only when it takes its first block.
    if (is_new && ::write(opened.file_.get(), "\n", 1) != 1) return cannot_write(path, errno);
    if (is_new && ::ftruncate(opened.file_.get(), 0) != 0) return cannot_write(path, errno);
    return opened;
}

ProfileFile::~ProfileFile() {
    if (file_ && is_new_) ::unlink(path_.c_str());
}

Result<> ProfileFile::write(const Profile& profile, const FlameOptions& options) {
    // Neither applies to a pipe or a device.
    if (::lseek(file_.get(), 0, SEEK_SET) == 0 && ::ftruncate(file_.get(), 0) != 0 && errno != EINVAL)
        return cannot_write(path_, errno);
    if (const auto written = write_content(profile, options); !written)
        return cannot_write(path_, written.error().code);
    // A file server may report a failure only now.
    if (::fdatasync(file_.get()) != 0 && errno != EINVAL) return cannot_write(path_, errno);
    is_new_ = false;
    return {};
}

Result<> ProfileFile::write_content(const Profile& profile, const FlameOptions& options) {
    const auto sink = [this](std::string_view bytes) { return write_all(file_.get(), bytes); };
    switch (format_) {
        case Format::svg: return sink(flame_svg(profile, options));
        case Format::folded: return sink(folded_stacks(profile, options.detail));
        case Format::speedscope: return sink(speedscope_json(profile, options.detail));
        case Format::perfetto: return write_perfetto_trace(profile, options.detail, sink);
        case Format::json_trace: break;
    }
    return write_json_trace(profile, options.detail, sink);
}

}  // namespace ranktop::cli
