#include "cli/output_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "base/own_file.hpp"
#include "store/frames.hpp"

namespace ranktop::cli {
namespace {

std::unexpected<Error> cannot_write(const std::string& path, int code) {
    auto failure = fail_errno("cannot write " + path, code);
    failure.error().remedy = code == ENOENT  ? "make its folder, or choose another"
                             : code == ENXIO ? "start the pipe's reader first"
                                             : "choose another place";
    return failure;
}

bool is_same_file(const struct stat& some, const struct stat& other) {
    return some.st_dev == other.st_dev && some.st_ino == other.st_ino;
}

bool names_standard_output(const std::string& path) {
    return path == "-" || path == "/dev/stdout";
}

}  // namespace

std::string start_of_regular_file(const std::string& path, std::size_t size) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
    const auto file = Fd::open(path, O_RDONLY | O_NONBLOCK);
    std::string start(size, '\0');
    start.resize(std::max<ssize_t>(file ? ::read(file->get(), start.data(), size) : 0, 0));
    return start;
}

std::unexpected<Error> left_as_it_is(const std::string& path, std::string_view reason) {
    return fail(fmt::format("{} exists and {}, so it is left as it is", path, reason),
                "choose another name, or remove it");
}

OutputFile::OutputFile(std::string path, Fd file, bool is_new)
    : path_(std::move(path)),
      file_(std::move(file)),
      is_new_(is_new),
      is_standard_output_(names_standard_output(path_)) {}

Result<OutputFile> OutputFile::open(const std::string& path) {
    if (names_standard_output(path))
        return OutputFile(path, Fd(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)), false);
    // Without O_NONBLOCK, a pipe that nobody reads would hold us up.
    constexpr int flags = O_WRONLY | O_NONBLOCK | O_NOCTTY;
    auto file = Fd::open(path, flags | O_CREAT | O_EXCL);
    const bool is_new = file.has_value();
    if (!file && file.error().code == EEXIST) file = open_own_file(path, flags);
    if (!file && file.error().code == EEXIST) return std::unexpected(file.error());
    if (!file) return cannot_write(path, file.error().code);
    if (start_of_regular_file(path, store::frame_magic.size()) == store::frame_magic)
        return left_as_it_is(path, "may be a recording");
    ::fcntl(file->get(), F_SETFL, 0);
    OutputFile opened(path, std::move(*file), is_new);
    // A full disk or quota lets a file be made, and shows only when it takes its first block.
    const int descriptor = opened.file_.get();
    if (::write(descriptor, "\n", is_new ? 1 : 0) < 0 || (is_new && ::ftruncate(descriptor, 0) != 0))
        return cannot_write(path, errno);
    return opened;
}

OutputFile::~OutputFile() {
    if (file_ && is_new_ && !was_written_) ::unlink(path_.c_str());
}

bool OutputFile::is_at(const std::string& path) const {
    if (names_standard_output(path)) return is_standard_output_;
    struct stat ours{};
    struct stat other{};
    return ::fstat(file_.get(), &ours) == 0 && S_ISREG(ours.st_mode) && ::stat(path.c_str(), &other) == 0 &&
           is_same_file(ours, other);
}

Result<> OutputFile::write(std::string_view bytes) {
    // A pipe or a device has no place to go back to, and standard output is as the shell has set it up.
    const auto start = is_standard_output_ ? -1 : ::lseek(file_.get(), 0, was_written_ ? SEEK_CUR : SEEK_SET);
    if (start == 0 && ::ftruncate(file_.get(), 0) != 0 && errno != EINVAL) return cannot_write(path_, errno);
    if (const auto written = write_all(file_.get(), bytes); !written) {
        if (start >= 0) std::ignore = ::ftruncate(file_.get(), start);
        return cannot_write(path_, written.error().code);
    }
    was_written_ = true;
    return {};
}

Result<> OutputFile::flush() {
    if (::fdatasync(file_.get()) != 0 && errno != EINVAL && errno != EROFS) return cannot_write(path_, errno);
    return {};
}

}  // namespace ranktop::cli
