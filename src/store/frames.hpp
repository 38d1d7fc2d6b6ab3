#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/error.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

// A recording is a row of zstd frames, each of which holds one line, its size and its checksum.
namespace ranktop::store {

inline constexpr std::string_view frame_magic = "\x28\xb5\x2f\xfd";
/// A rank takes about a kilobyte of a full snapshot.
inline constexpr std::uint64_t max_line_bytes = std::uint64_t{2} << 30;

/// Whether no job's sample could be that much larger than its compressed form.
bool is_absurd_expansion(std::uint64_t compressed, std::uint64_t expanded);

using Decompressor = std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)>;
Decompressor make_decompressor();

class Compressor {
public:
    Compressor();

    /// Fails for a line that a reader would refuse.
    Result<std::string> frame_of(std::string_view line);

private:
    std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
};

/// Reads frames at any offset of a file, or of bytes in memory. It owns neither.
class FrameReader {
public:
    enum class Fault { cut, damaged, too_large };

    struct Frame {
        std::string_view line;  ///< Valid until the next `read`.
        std::uint64_t end = 0;
    };

    explicit FrameReader(int descriptor) : descriptor_(descriptor) {}
    explicit FrameReader(const std::string& bytes) : memory_(&bytes) {}

    /// Sets how much there is to read, and forgets what it has buffered.
    void set_size(std::uint64_t size);
    [[nodiscard]] std::uint64_t size() const { return size_; }

    std::expected<Frame, Fault> read(std::uint64_t offset);

    /// Fewer than `count` at the end, and where the disk fails. Valid until the next call.
    std::string_view bytes(std::uint64_t offset, std::size_t count);

    /// The first sound frame that starts in the range.
    std::optional<std::uint64_t> next_sound(std::uint64_t begin, std::uint64_t end);
    /// The last place in the range that looks like the start of a frame.
    std::optional<std::uint64_t> previous_magic(std::uint64_t begin, std::uint64_t end);

private:
    std::expected<std::string_view, Fault> compressed_at(std::uint64_t offset, std::uint64_t expanded);
    bool admit(std::uint64_t offset, std::uint64_t compressed, std::uint64_t expanded);

    int descriptor_ = -1;
    const std::string* memory_ = nullptr;
    std::uint64_t size_ = 0;
    std::string buffer_;
    std::uint64_t buffer_offset_ = 0;
    std::string line_;
    std::set<std::uint64_t> dense_frames_;  ///< The offsets of those that expand further than is usual.
    std::uint64_t dense_bytes_ = 0;
    Decompressor context_ = make_decompressor();
};

}  // namespace ranktop::store
