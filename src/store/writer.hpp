#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "model/moment.hpp"
#include "model/snapshot.hpp"

namespace ranktop::store {

struct WriterOptions {
    /// Older samples are dropped, so that the file spans at least this and less than twice this.
    std::optional<Duration> keep;
};

/// Appends samples to a recording. Each is in the file, whole, when `append` returns.
class Writer {
public:
    /// Makes the file, or continues it if it records the same job as `first`, which is not appended. Anything
    /// else at `path` is left as it is and refused, with the code EEXIST.
    static Result<Writer> open(const std::string& path, const Snapshot& first, WriterOptions options = {});
    Writer(Writer&&) noexcept;
    Writer& operator=(Writer&&) noexcept;
    /// Closes it, if that has not been done.
    ~Writer();

    /// A snapshot that has `ended` is stored as just that fact. After a failure, such as a full disk, the
    /// file is sound and it may be tried again.
    Result<> append(const Snapshot& snapshot, const Moment& moment);

    /// Completes the index, and waits for the disk.
    Result<> close();

    /// Why old samples could not be dropped, once. Recording goes on, and it is tried again.
    std::optional<Error> take_warning();

    [[nodiscard]] const std::string& path() const;
    [[nodiscard]] std::uint64_t bytes() const;
    /// How many samples the file held when it was opened.
    [[nodiscard]] std::size_t earlier_samples() const;

private:
    class File;
    explicit Writer(std::unique_ptr<File> file);

    std::unique_ptr<File> file_;
};

}  // namespace ranktop::store
