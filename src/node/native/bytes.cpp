#include "node/native/bytes.hpp"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

namespace ranktop::native {
namespace {

constexpr std::size_t max_text_size = 4096;
constexpr std::size_t min_window = 512;
constexpr std::size_t max_window = std::size_t{32} << 10;
constexpr unsigned leb_bits = 7;
constexpr unsigned max_leb_shift = 70;

class FileSource final : public Source {
public:
    explicit FileSource(Fd file) : file_(std::move(file)) {}

    std::size_t read(std::uint64_t offset, std::span<char> bytes) override {
        return std::max<ssize_t>(::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)),
                                 0);
    }

private:
    Fd file_;
};

class TextSource final : public Source {
public:
    explicit TextSource(std::string text) : text_(std::move(text)) {}

    std::size_t read(std::uint64_t offset, std::span<char> bytes) override {
        return text_.copy(bytes.data(), bytes.size(), std::min(offset, text_.size()));
    }

private:
    std::string text_;
};

class InflatingSource final : public Source {
public:
    explicit InflatingSource(Bytes packed) : packed_(std::move(packed)) {
        ended_ = ::inflateInit(&stream_) != Z_OK;
    }
    ~InflatingSource() override {
        ::inflateEnd(&stream_);
        blocks_in_all -= blocks_.size();
    }
    InflatingSource(const InflatingSource&) = delete;
    InflatingSource& operator=(const InflatingSource&) = delete;

    std::size_t read(std::uint64_t offset, std::span<char> bytes) override {
        std::size_t done = 0;
        while (done < bytes.size()) {
            const auto index = (offset + done) / block_size;
            const auto within = (offset + done) % block_size;
            while (index >= blocks_.size() && !ended_ && blocks_in_all < max_blocks_in_all) inflate_block();
            if (index >= blocks_.size() || within >= blocks_[index].size()) break;
            done += blocks_[index].copy(bytes.data() + done, bytes.size() - done, within);
        }
        return done;
    }

private:
    static constexpr std::size_t block_size = std::size_t{64} << 10;
    // For all files together, since the agent may share the job's memory limit.
    static constexpr std::size_t max_blocks_in_all = (std::size_t{64} << 20) / block_size;
    static inline std::atomic<std::size_t> blocks_in_all = 0;

    void inflate_block() {
        std::string block(block_size, '\0');
        stream_.next_out = reinterpret_cast<Bytef*>(block.data());
        stream_.avail_out = block_size;
        while (stream_.avail_out != 0 && !ended_) {
            std::array<char, max_window> input;
            stream_.avail_in = packed_.read(stream_.total_in, input);
            stream_.next_in = reinterpret_cast<Bytef*>(input.data());
            ended_ = ::inflate(&stream_, Z_NO_FLUSH) != Z_OK;
        }
        block.resize(block_size - stream_.avail_out);
        blocks_.push_back(std::move(block));
        ++blocks_in_all;
    }

    Bytes packed_;
    z_stream stream_{};
    bool ended_;
    std::vector<std::string> blocks_;
};

}  // namespace

Bytes Bytes::of_file(Fd file, std::uint64_t size) {
    return {std::make_shared<FileSource>(std::move(file)), size};
}

Bytes Bytes::of_text(std::string text) {
    const auto size = text.size();
    return {std::make_shared<TextSource>(std::move(text)), size};
}

Bytes Bytes::part(std::uint64_t offset, std::uint64_t size) const {
    if (offset >= size_) return {};
    Bytes part(source_, std::min(size, size_ - offset));
    part.start_ = start_ + offset;
    return part;
}

std::size_t Bytes::read(std::uint64_t offset, std::span<char> bytes) const {
    if (offset >= size_) return 0;
    return source_->read(start_ + offset, bytes.first(std::min(bytes.size(), size_ - offset)));
}

std::string Bytes::copy(std::uint64_t offset, std::size_t size) const {
    std::string text(std::min(size, size_), '\0');
    text.resize(read(offset, text));
    return text;
}

std::string Bytes::text_at(std::uint64_t offset) const {
    return Cursor(part(offset, max_text_size)).text();
}

Bytes Bytes::inflated(std::uint64_t size) const {
    return {std::make_shared<InflatingSource>(*this), size};
}

void Cursor::fail() {
    failed_ = true;
    window_.clear();
    used_ = 0;
}

void Cursor::seek(std::uint64_t position) {
    if (position - start_ <= window_.size()) {
        used_ = position - start_;
        return;
    }
    start_ = position;
    used_ = 0;
    window_.clear();
}

void Cursor::skip(std::uint64_t count) {
    if (count > bytes_.size())
        fail();
    else
        seek(position() + count);
}

bool Cursor::refill(std::size_t needed) {
    if (failed_) return false;
    start_ = position();
    used_ = 0;
    // The window grows while reading goes straight on, and is small again after a leap.
    window_.resize(std::clamp(window_.size() * 2, min_window, max_window));
    window_.resize(bytes_.read(start_, window_));
    if (window_.size() < needed) fail();
    return !failed_;
}

std::uint64_t Cursor::number(std::size_t size) {
    std::uint64_t value = 0;
    if (size > sizeof value) fail();
    for (std::size_t i = 0; i < size && !failed_; ++i) value |= std::uint64_t{byte()} << (8 * i);
    return value;
}

std::uint64_t Cursor::uleb() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < max_leb_shift; shift += leb_bits) {
        const std::uint64_t next = byte();
        value |= (next & 0x7f) << shift;
        if (next < 0x80) return value;
    }
    fail();
    return 0;
}

std::int64_t Cursor::sleb() {
    const auto start = position();
    const auto value = uleb();
    const auto bits = (position() - start) * leb_bits;
    if (failed_ || bits >= 64) return static_cast<std::int64_t>(value);
    return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

std::string Cursor::text() {
    std::string text;
    while (const auto letter = byte()) {
        if (text.size() < max_text_size) text.push_back(static_cast<char>(letter));
    }
    return text;
}

Cursor::Extent Cursor::extent() {
    std::uint64_t length = get<std::uint32_t>();
    const bool is_wide = length == UINT32_MAX;
    if (is_wide) length = get<std::uint64_t>();
    if (length == 0 || length > bytes_.size()) fail();
    return {.end = position() + length,
            .offset_size = is_wide ? sizeof(std::uint64_t) : sizeof(std::uint32_t)};
}

}  // namespace ranktop::native
