#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "base/fd.hpp"

namespace ranktop::native {

/// Where the bytes of a program come from. Nothing is mapped, so a file that shrinks cannot raise SIGBUS.
class Source {
public:
    virtual ~Source() = default;

    /// Returns how many bytes there were.
    virtual std::size_t read(std::uint64_t offset, std::span<char> bytes) = 0;
};

/// A range of a source, which may turn out to be shorter than it claims. Cheap to copy.
class Bytes {
public:
    Bytes() = default;
    Bytes(std::shared_ptr<Source> source, std::uint64_t size) : source_(std::move(source)), size_(size) {}
    static Bytes of_file(Fd file, std::uint64_t size);
    static Bytes of_text(std::string text);

    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] bool empty() const { return size_ == 0; }

    /// Cut to what there is.
    [[nodiscard]] Bytes part(std::uint64_t offset, std::uint64_t size = UINT64_MAX) const;
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<char> bytes) const;
    [[nodiscard]] std::string copy(std::uint64_t offset, std::size_t size) const;

    /// The C string at `offset`, cut at 4,096 bytes.
    [[nodiscard]] std::string text_at(std::uint64_t offset) const;

    /// What this zlib stream holds, inflated only as far as it is read. The result is not thread-safe.
    [[nodiscard]] Bytes inflated(std::uint64_t size) const;

private:
    std::shared_ptr<Source> source_;
    std::uint64_t start_ = 0;
    std::uint64_t size_ = 0;
};

/// Reads values in turn. Past the end it fails for good and gives zeros, so a decoder need check only in its
/// loops.
class Cursor {
public:
    explicit Cursor(Bytes bytes, std::uint64_t position = 0) : bytes_(std::move(bytes)), start_(position) {}

    explicit operator bool() const { return !failed_; }
    [[nodiscard]] std::uint64_t position() const { return start_ + used_; }
    [[nodiscard]] bool has_more() const { return !failed_ && position() < bytes_.size(); }
    void fail();
    void seek(std::uint64_t position);
    void skip(std::uint64_t count);

    std::uint8_t byte() { return used_ < window_.size() || refill(1) ? window_[used_++] : 0; }

    template <typename T>
    T get() {
        T value{};
        if (window_.size() - used_ < sizeof value && !refill(sizeof value)) return value;
        std::memcpy(&value, window_.data() + used_, sizeof value);
        used_ += sizeof value;
        return value;
    }

    /// A little-endian number of at most 8 bytes.
    std::uint64_t number(std::size_t size);
    std::uint64_t uleb();
    std::int64_t sleb();
    std::string text();

    /// DWARF's initial length.
    struct Extent {
        std::uint64_t end;
        std::size_t offset_size;
    };
    Extent extent();

private:
    bool refill(std::size_t needed);

    Bytes bytes_;
    std::string window_;
    std::uint64_t start_;  ///< Of the window.
    std::size_t used_ = 0;
    bool failed_ = false;
};

}  // namespace ranktop::native
