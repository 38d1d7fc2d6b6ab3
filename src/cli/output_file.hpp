#pragma once

#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace ranktop::cli {

/// Up to `size` bytes; none of anything else, or of a file that cannot be read.
std::string start_of_regular_file(const std::string& path, std::size_t size);

/// Refuses to write over a file. `reason` reads after its name: `is a folder`.
std::unexpected<Error> left_as_it_is(const std::string& path, std::string_view reason);

/// A file for a result. It is opened before the work starts, so that a bad path costs nothing, and what it
/// held stays until the first write. One that was made and never written is removed.
class OutputFile {
public:
    /// `-` is standard output. A recording is never written over.
    static Result<OutputFile> open(const std::string& path);
    OutputFile(OutputFile&&) noexcept = default;
    OutputFile& operator=(OutputFile&&) noexcept = default;
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] bool was_written() const { return was_written_; }
    [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }
    /// Whether `path` leads to this same regular file.
    [[nodiscard]] bool is_at(const std::string& path) const;

    /// Appends, with no buffer between. A write that fails leaves no part of `bytes` in a regular file.
    Result<> write(std::string_view bytes);

    /// A file server may report a failure only now.
    Result<> flush();

private:
    OutputFile(std::string path, Fd file, bool is_new);

    std::string path_;
    Fd file_;
    bool is_new_;
    bool is_standard_output_;
    bool was_written_ = false;
};

}  // namespace ranktop::cli
