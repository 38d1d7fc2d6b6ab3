#include "store/frames.hpp"

#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include <fmt/core.h>

namespace ranktop::store {
namespace {

constexpr int compression_level = 6;
constexpr std::size_t longest_frame_header = 18;
constexpr char checksum_flag = 1 << 2;
constexpr std::uint64_t most_expansion = 1000;
constexpr std::size_t page = 4096;
constexpr std::size_t read_ahead = 16 * page;

}  // namespace

bool is_absurd_expansion(std::uint64_t compressed, std::uint64_t expanded) {
    return expanded > (std::uint64_t{16} << 20) + compressed * most_expansion;
}

Decompressor make_decompressor() {
    return {ZSTD_createDCtx(), ZSTD_freeDCtx};
}

Compressor::Compressor() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, compression_level);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
}

Result<std::string> Compressor::frame_of(std::string_view line) {
    std::string frame(ZSTD_compressBound(line.size()), '\0');
    const auto size = ZSTD_compress2(context_.get(), frame.data(), frame.size(), line.data(), line.size());
    if (ZSTD_isError(size) != 0) return fail(fmt::format("cannot compress: {}", ZSTD_getErrorName(size)));
    if (line.size() > max_line_bytes || is_absurd_expansion(size, line.size()))
        return fail(fmt::format("one sample takes {} MiB, which is too much", line.size() >> 20),
                    "record fewer ranks with --ranks");
    frame.resize(size);
    return frame;
}

void FrameReader::set_size(std::uint64_t size) {
    size_ = size;
    buffer_.clear();
}

std::string_view FrameReader::bytes(std::uint64_t offset, std::size_t count) {
    if (offset >= size_) return {};
    count = std::min(count, size_ - offset);
    if (memory_ != nullptr) return std::string_view(*memory_).substr(offset, count);
    const auto buffer_end = buffer_offset_ + buffer_.size();
    if (offset < buffer_offset_ || offset + count > buffer_end) {
        const bool goes_on = offset >= buffer_offset_ && offset <= buffer_end;
        buffer_.resize(std::min(std::max(count, goes_on ? read_ahead : page), size_ - offset));
        buffer_offset_ = offset;
        std::size_t filled = 0;
        while (filled < buffer_.size()) {
            const auto got = ::pread(descriptor_, buffer_.data() + filled, buffer_.size() - filled,
                                     static_cast<off_t>(offset + filled));
            if (got > 0) filled += got;
            if (got == 0 || (got < 0 && errno != EINTR)) break;
        }
        buffer_.resize(filled);
    }
    return std::string_view(buffer_).substr(offset - buffer_offset_, count);
}

std::expected<std::string_view, FrameReader::Fault> FrameReader::compressed_at(std::uint64_t offset,
                                                                               std::uint64_t expanded) {
    const auto most = ZSTD_compressBound(std::min(expanded, max_line_bytes)) + longest_frame_header;
    for (auto wanted = page / 2;; wanted *= 4) {
        const auto held = bytes(offset, std::min(wanted, most));
        const auto size = ZSTD_findFrameCompressedSize(held.data(), held.size());
        if (ZSTD_isError(size) == 0) return held.substr(0, size);
        if (ZSTD_getErrorCode(size) != ZSTD_error_srcSize_wrong &&
            ZSTD_getErrorCode(size) != ZSTD_error_checksum_wrong)
            return std::unexpected(Fault::damaged);
        if (offset + held.size() == size_) return std::unexpected(Fault::cut);
        if (wanted >= most) return std::unexpected(Fault::damaged);
    }
}

/// Any one small frame may expand very far, but not frame after frame.
bool FrameReader::admit(std::uint64_t offset, std::uint64_t compressed, std::uint64_t expanded) {
    if (expanded <= compressed * most_expansion || dense_frames_.contains(offset)) return true;
    if (is_absurd_expansion(compressed, expanded) || is_absurd_expansion(size_, dense_bytes_ + expanded))
        return false;
    dense_frames_.insert(offset);
    dense_bytes_ += expanded;
    return true;
}

std::expected<FrameReader::Frame, FrameReader::Fault> FrameReader::read(std::uint64_t offset) {
    const auto head = bytes(offset, longest_frame_header);
    if (!frame_magic.starts_with(head.substr(0, frame_magic.size()))) return std::unexpected(Fault::damaged);
    const auto expanded = ZSTD_getFrameContentSize(head.data(), head.size());
    if (expanded == ZSTD_CONTENTSIZE_ERROR)
        return std::unexpected(offset + longest_frame_header > size_ ? Fault::cut : Fault::damaged);
    if (expanded > max_line_bytes) return std::unexpected(Fault::too_large);  // Or it does not say.
    if ((head[frame_magic.size()] & checksum_flag) == 0) return std::unexpected(Fault::damaged);

    const auto compressed = compressed_at(offset, expanded);
    if (!compressed) return std::unexpected(compressed.error());
    if (!admit(offset, compressed->size(), expanded)) return std::unexpected(Fault::too_large);
    if (line_.size() < expanded) line_.resize(expanded);
    const auto size =
        ZSTD_decompressDCtx(context_.get(), line_.data(), expanded, compressed->data(), compressed->size());
    if (size != expanded) return std::unexpected(Fault::damaged);
    return Frame{std::string_view(line_).substr(0, size), offset + compressed->size()};
}

std::optional<std::uint64_t> FrameReader::next_sound(std::uint64_t begin, std::uint64_t end) {
    while (begin < end) {
        const auto found = bytes(begin, page).find(frame_magic);
        if (found == std::string_view::npos) {
            begin += page - frame_magic.size() + 1;
        } else if (begin += found; begin < end && read(begin)) {
            return begin;
        } else {
            ++begin;
        }
    }
    return std::nullopt;
}

std::optional<std::uint64_t> FrameReader::previous_magic(std::uint64_t begin, std::uint64_t end) {
    while (end > begin) {
        const auto from = end - std::min<std::uint64_t>(end - begin, page - frame_magic.size());
        const auto found = bytes(from, end - from + frame_magic.size() - 1).rfind(frame_magic);
        if (found != std::string_view::npos) return from + found;
        end = from;
    }
    return std::nullopt;
}

}  // namespace ranktop::store
