#include "cli/profile/profile_file.hpp"

#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/flags/arguments.hpp"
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

}  // namespace

Result<ProfileFile> ProfileFile::open(const std::string& path) {
    RANKTOP_LET(format, format_of(path));
    RANKTOP_LET(file, OutputFile::open(path));
    return ProfileFile(format, std::move(file));
}

Result<> ProfileFile::write(const Profile& profile, const FlameOptions& options) {
    RANKTOP_TRY(write_content(profile, options));
    return file_.flush();
}

Result<> ProfileFile::write_content(const Profile& profile, const FlameOptions& options) {
    const auto sink = [this](std::string_view bytes) { return file_.write(bytes); };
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
