#pragma once

#include <string>

#include "cli/output_file.hpp"
#include "view/flame/flame_svg.hpp"

namespace ranktop::cli {

/// An OutputFile for a profile.
class ProfileFile {
public:
    enum class Format { svg, folded, speedscope, perfetto, json_trace };

    /// The name's ending picks the format. An unknown one is an error of usage.
    static Result<ProfileFile> open(const std::string& path);

    [[nodiscard]] const std::string& path() const { return file_.path(); }
    [[nodiscard]] bool is_at(const std::string& path) const { return file_.is_at(path); }
    [[nodiscard]] Format format() const { return format_; }
    /// Whether the profile's plan must keep a timeline.
    [[nodiscard]] bool needs_timeline() const {
        return format_ == Format::perfetto || format_ == Format::json_trace;
    }

    Result<> write(const Profile& profile, const FlameOptions& options);

private:
    ProfileFile(Format format, OutputFile file) : format_(format), file_(std::move(file)) {}

    Result<> write_content(const Profile& profile, const FlameOptions& options);

    Format format_;
    OutputFile file_;
};

}  // namespace ranktop::cli
