#pragma once

#include <fcntl.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace ranktop {

/// Owns a file descriptor.
class Fd {
public:
    Fd() = default;
    explicit Fd(int descriptor) : descriptor_(descriptor) {}
    Fd(Fd&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    Fd& operator=(Fd&& other) noexcept;
    Fd(const Fd&) = delete;
    Fd& operator=(const Fd&) = delete;
    ~Fd() { close(); }

    /// Opens `path` relative to `directory`, closed on exec.
    static Result<Fd> open(const std::string& path, int flags = O_RDONLY, int directory = AT_FDCWD);

    [[nodiscard]] int get() const { return descriptor_; }
    explicit operator bool() const { return descriptor_ >= 0; }
    void close();

private:
    int descriptor_ = -1;
};

/// Reads to the end. More than `limit` bytes is an error with the code EFBIG.
Result<std::string> read_all(int descriptor, std::size_t limit);

/// Reads a whole file, as `read_all` does. Errors name the path.
Result<std::string> read_file(const std::string& path, std::size_t limit, int directory = AT_FDCWD);

Result<> write_all(int descriptor, std::string_view bytes);

Result<std::string> read_link(const std::string& path, int directory = AT_FDCWD);

/// The absolute path, free of links, of a regular file. Empty for anything else.
std::string real_path_of_file(const std::string& path);

/// The entries of a directory whose names are numbers, in the order listed: pids, tids, descriptors.
Result<std::vector<int>> list_numbered(const std::string& path, int directory = AT_FDCWD);

/// Lifts the soft limit on open files, often 1,024, to the hard limit.
void raise_open_file_limit();

}  // namespace ranktop
