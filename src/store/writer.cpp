#include "store/writer.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "base/fd.hpp"
#include "base/host_name.hpp"
#include "base/own_file.hpp"
#include "store/packer.hpp"
#include "store/takeover.hpp"

namespace ranktop::store {
namespace {

using namespace std::chrono_literals;

/// Bounds what a crash of this host costs, and how far a reader on another host lags.
constexpr auto sync_interval = 5s;

std::unexpected<Error> cannot_write(const std::string& path, int code) {
    auto error = fail_errno("cannot write " + path, code);
    if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        error.error().remedy = "the samples so far are safe; make room and record again, perhaps with --keep";
    return error;
}

Result<> copy_range(int from, std::uint64_t begin, std::uint64_t end, int to) {
    FrameReader source(from);
    source.set_size(end);
    while (begin < end) {
        const auto bytes = source.bytes(begin, std::size_t{1} << 20);
        if (bytes.empty()) return fail_errno("read", EIO);
        RANKTOP_TRY(write_all(to, bytes));
        begin += bytes.size();
    }
    return {};
}

}  // namespace

class Writer::File {
public:
    File(std::string name, Fd fd, Takeover takeover, const WriterOptions& options)
        : path(std::move(name)),
          size(takeover.bytes),
          earlier_samples(takeover.samples),
          fd_(std::move(fd)),
          real_path_(real_path_of_file(path)),
          keep_(options.keep),
          segments_(std::move(takeover.segments)),
          packer_({this_host_name(), ::getpid()}, keep_ ? *keep_ / 4 : Duration::max()) {}

    Result<> start() { return size == 0 ? put(packer_.header()) : Result<>(); }

    Result<> append(const Snapshot& snapshot, const Moment& moment) {
        if (snapshot.ended) return put(packer_.end());
        const auto offset = size;
        const auto packed = packer_.sample(snapshot, moment);
        RANKTOP_TRY(put(packed ? Result<std::string>(packed->bytes) : std::unexpected(packed.error())));
        if (packed->full_at) {
            segments_.push_back({offset + *packed->full_at, snapshot.taken_at});
            if (keep_) drop_old(snapshot.taken_at - *keep_);
        }
        return Clock::now() - synced_at_ < sync_interval ? Result<>() : sync();
    }

    Result<> close() {
        if (!fd_) return {};
        auto outcome = put(packer_.close_segment());
        if (outcome) outcome = sync();
        fd_.close();
        return outcome;
    }

    const std::string path;
    std::uint64_t size;
    const std::size_t earlier_samples;
    std::optional<Error> warning;

private:
    Result<> put(const Result<std::string>& bytes) {
        auto outcome = bytes ? write(*bytes) : std::unexpected(bytes.error());
        if (!outcome) packer_.abandon_segment();
        return outcome;
    }

    Result<> write(std::string_view bytes) {
        if (bytes.empty()) return {};
        struct stat status{};
        if (::fstat(fd_.get(), &status) != 0) return cannot_write(path, errno);
        if (status.st_nlink == 0) return fail(path + " has been removed or replaced");
        if (static_cast<std::uint64_t>(status.st_size) != size)
            return fail("another process has changed " + path, "give each recorder a file of its own");
        if (const auto written = write_all(fd_.get(), bytes); !written) {
            std::ignore = ::ftruncate(fd_.get(), static_cast<off_t>(size));
            return cannot_write(path, written.error().code);
        }
        size += bytes.size();
        return {};
    }

    /// NFS tells of a full disk only here.
    Result<> sync() {
        const bool failed = ::fdatasync(fd_.get()) != 0 && errno != EINVAL;
        synced_at_ = Clock::now();
        return failed ? cannot_write(path, errno) : Result<>();
    }

    /// Each byte is copied only a few times, as it waits until a good part can go.
    void drop_old(WallClock::time_point wanted_from) {
        if (segments_.front().time > wanted_from - *keep_ * 2 / 5) return;
        auto first = segments_.begin();
        while (std::next(first) != segments_.end() && std::next(first)->time <= wanted_from) ++first;
        if (first == segments_.begin()) return;
        const auto old_size = size;
        if (const auto replaced = replace_by_tail(first->offset); !replaced) {
            warning = fail_errno("cannot drop the old samples of " + path, replaced.error().code).error();
            return;
        }
        segments_.erase(segments_.begin(), first);
        for (auto& segment : segments_) segment.offset -= old_size - size;
    }

    /// The name leads to a whole recording at every moment.
    Result<> replace_by_tail(std::uint64_t from) {
        struct stat ours{};
        struct stat named{};
        if (::fstat(fd_.get(), &ours) != 0 || ::stat(real_path_.c_str(), &named) != 0)
            return fail_errno(path);
        if (ours.st_ino != named.st_ino || ours.st_dev != named.st_dev) return fail_errno(path, EEXIST);
        RANKTOP_LET(header, packer_.header());
        auto temporary = real_path_ + ".XXXXXX";
        Fd copy(::mkostemp(temporary.data(), O_CLOEXEC | O_APPEND));
        if (!copy) return fail_errno(temporary);

        std::ignore = ::fchown(copy.get(), ours.st_uid, ours.st_gid);
        ::fchmod(copy.get(), ours.st_mode & ACCESSPERMS);
        auto outcome = write_all(copy.get(), header);
        if (outcome) outcome = copy_range(fd_.get(), from, size, copy.get());
        if (outcome && (::fdatasync(copy.get()) != 0 || ::rename(temporary.c_str(), real_path_.c_str()) != 0))
            outcome = fail_errno(temporary);
        if (!outcome) {
            ::unlink(temporary.c_str());
            return outcome;
        }
        fd_ = std::move(copy);
        size = header.size() + size - from;
        return {};
    }

    Fd fd_;
    std::string real_path_;
    std::optional<Duration> keep_;
    std::deque<SegmentStart> segments_;
    Packer packer_;
    Clock::time_point synced_at_ = Clock::now();
};

Result<Writer> Writer::open(const std::string& path, const Snapshot& first, WriterOptions options) {
    // A limit on the size of files must give an error, as a full disk does, and not end the program.
    std::signal(SIGXFSZ, SIG_IGN);
    auto opened = open_own_file(path, O_RDWR | O_APPEND | O_NONBLOCK | O_NOCTTY);
    if (!opened && opened.error().code == EEXIST) return std::unexpected(opened.error());
    if (!opened) return cannot_write(path, opened.error().code);
    Fd fd = std::move(*opened);
    struct stat status{};
    if (::fstat(fd.get(), &status) != 0) return cannot_write(path, errno);
    const auto refused = [&](Error error) {
        error.cause = "cannot record to " + path + ": " + error.cause;
        return std::unexpected(std::move(error));
    };
    if (!S_ISREG(status.st_mode)) return refused({"it is not a regular file", "name a file", EEXIST});
    auto takeover = plan_takeover(fd.get(), status.st_size, first);
    if (!takeover) return refused(takeover.error());
    const auto kept = static_cast<off_t>(takeover->bytes);
    if (kept < status.st_size && ::ftruncate(fd.get(), kept) != 0) return cannot_write(path, errno);

    auto file = std::make_unique<File>(path, std::move(fd), std::move(*takeover), options);
    RANKTOP_TRY(file->start());
    return Writer(std::move(file));
}

Writer::Writer(std::unique_ptr<File> file) : file_(std::move(file)) {}
Writer::Writer(Writer&&) noexcept = default;

Writer& Writer::operator=(Writer&& other) noexcept {
    std::swap(file_, other.file_);
    return *this;
}

Writer::~Writer() {
    if (file_) std::ignore = file_->close();
}

Result<> Writer::append(const Snapshot& snapshot, const Moment& moment) {
    return file_->append(snapshot, moment);
}

Result<> Writer::close() {
    return file_->close();
}

std::optional<Error> Writer::take_warning() {
    return std::exchange(file_->warning, std::nullopt);
}

const std::string& Writer::path() const {
    return file_->path;
}

std::uint64_t Writer::bytes() const {
    return file_->size;
}

std::size_t Writer::earlier_samples() const {
    return file_->earlier_samples;
}

}  // namespace ranktop::store
