#pragma once

#include <memory>
#include <string>

#include "base/fd.hpp"
#include "view/flame/flame_svg.hpp"

namespace ranktop::cli {

/// Where a profile goes. It is opened before anything is measured, and what it held stays until `write`. A
/// file that was made and never written is removed.
class ProfileFile {
public:
    enum class Format { svg, folded, speedscope, perfetto, json_trace };

    /// The name's ending picks the format. An unknown one is an error of usage.
    static Result<ProfileFile> open(const std::string& path);
    ProfileFile(ProfileFile&&) noexcept = default;
    ProfileFile& operator=(ProfileFile&&) noexcept = default;
    ProfileFile(const ProfileFile&) = delete;
    ProfileFile& operator=(const ProfileFile&) = delete;
    ~ProfileFile();

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] Format format() const { return format_; }
    /// Whether the profile's plan must keep a timeline.
    [[nodiscard]] bool needs_timeline() const {
        return format_ == Format::perfetto || format_ == Format::json_trace;
    }

    Result<> write(const Profile& profile, const FlameOptions& options);

private:
    ProfileFile(std::string path, Format format, Fd file, bool is_new)
        : path_(std::move(path)), format_(format), file_(std::move(file)), is_new_(is_new) {}

    Result<> write_content(const Profile& profile, const FlameOptions& options);

    std::string path_;
    Format format_;
    Fd file_;
    bool is_new_;
};

}  // namespace ranktop::cli
