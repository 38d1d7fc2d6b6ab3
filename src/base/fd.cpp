#include "base/fd.hpp"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/text.hpp"

namespace ranktop {

Fd& Fd::operator=(Fd&& other) noexcept {
    if (this != &other) {
        close();
        descriptor_ = std::exchange(other.descriptor_, -1);
    }
    return *this;
}

Result<Fd> Fd::open(const std::string& path, int flags, int directory) {
    const int descriptor = ::openat(directory, path.c_str(), flags | O_CLOEXEC, 0600);
    if (descriptor < 0) return fail_errno(path);
    return Fd(descriptor);
}

void Fd::close() {
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

Result<std::string> read_all(int descriptor, std::size_t limit) {
    std::string bytes;
    std::array<char, 16384> buffer;
    while (true) {
        const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
        if (count == 0) return bytes;
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return fail_errno("read");
        if (bytes.size() + count > limit) return fail_errno("read", EFBIG);
        bytes.append(buffer.data(), count);
    }
}

Result<std::string> read_file(const std::string& path, std::size_t limit, int directory) {
    RANKTOP_LET(file, Fd::open(path, O_RDONLY, directory));
    auto bytes = read_all(file.get(), limit);
    if (!bytes) return fail_errno(path, bytes.error().code);
    return bytes;
}

Result<> write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return fail_errno("write");
        bytes.remove_prefix(count);
    }
    return {};
}

Result<std::string> read_link(const std::string& path, int directory) {
    std::array<char, PATH_MAX> buffer;
    const ssize_t size = ::readlinkat(directory, path.c_str(), buffer.data(), buffer.size());
    if (size < 0) return fail_errno(path);
    return std::string(buffer.data(), size);
}

std::string real_path_of_file(const std::string& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    std::array<char, PATH_MAX> buffer;
    // A file that only a container has can be opened through /proc but has no path here.
    return ::realpath(path.c_str(), buffer.data()) == nullptr ? path : buffer.data();
}

Result<std::vector<int>> list_numbered(const std::string& path, int directory) {
    const int descriptor = ::openat(directory, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return fail_errno(path);
    DIR* stream = ::fdopendir(descriptor);
    if (stream == nullptr) {
        const Fd closer(descriptor);
        return fail_errno(path);
    }
    std::vector<int> numbers;
    while (const dirent* entry = ::readdir(stream)) {
        if (const auto number = parse_number<int>(entry->d_name)) numbers.push_back(*number);
    }
    ::closedir(stream);
    return numbers;
}

void raise_open_file_limit() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace ranktop
