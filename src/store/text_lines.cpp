#include "store/text_lines.hpp"

#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/typed_file.hpp"

namespace ranktop::store {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 17;

std::string_view content_of(std::string_view line) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    line = trim(line);
    return line.starts_with('#') || line.starts_with("//") ? "" : line;
}

}  // namespace

TextLines::TextLines(int descriptor, const std::string& path) : descriptor_(descriptor) {
    std::ignore = read_more(text_);
    if (text_.starts_with(frame_magic)) {
        stream_ = make_decompressor();
        std::swap(text_, compressed_);
    } else if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
        auto converted = read_typed_file(path);
        if (!converted) return;
        text_ = std::move(*converted);
        offset_ = ::lseek(descriptor, 0, SEEK_END);
    }
}

Result<bool> TextLines::read_more(std::string& into) {
    const auto held = into.size();
    into.resize(held + chunk_bytes);
    const auto got = ::pread(descriptor_, into.data() + held, chunk_bytes, static_cast<off_t>(offset_));
    const int code = errno;
    into.resize(held + std::max<ssize_t>(got, 0));
    if (got < 0) return fail_errno("cannot read it", code);
    offset_ += got;
    return got > 0;
}

Result<bool> TextLines::expand() {
    for (bool more = true; more;) {
        const auto held = text_.size();
        text_.resize(held + chunk_bytes);
        ZSTD_inBuffer input{compressed_.data(), compressed_.size(), 0};
        ZSTD_outBuffer output{text_.data() + held, chunk_bytes, 0};
        const auto status = ZSTD_decompressStream(stream_.get(), &output, &input);
        text_.resize(held + output.pos);
        compressed_.erase(0, input.pos);
        expanded_ += output.pos;
        if (ZSTD_isError(status) != 0)
            return fail(
                fmt::format("its compressed data is damaged ({})", lower_case(ZSTD_getErrorName(status))));
        if (is_absurd_expansion(offset_ - compressed_.size(), expanded_))
            return fail("its expanded size is too large: over 1,000 times that of the file");
        if (input.pos + output.pos > 0) in_frame_ = status != 0;
        if (output.pos > 0) return true;
        if (!compressed_.empty() && input.pos > 0) continue;
        RANKTOP_LET(got, read_more(compressed_));
        more = got;
    }
    return false;
}

Result<bool> TextLines::fill() {
    text_.erase(0, start_);
    searched_ -= std::exchange(start_, 0);
    return stream_ ? expand() : read_more(text_);
}

Result<std::optional<std::string_view>> TextLines::next(std::size_t limit) {
    while (true) {
        const auto end = std::find_if(text_.begin() + static_cast<std::ptrdiff_t>(searched_), text_.end(),
                                      [](char letter) { return letter == '\n' || letter == '\r'; });
        searched_ = end - text_.begin();
        if (searched_ - start_ > limit)
            return fail(fmt::format("line {} is too large: over {} MiB", number_ + 1, limit >> 20));
        if (end == text_.end()) {
            RANKTOP_LET(more, fill());
            if (!more) return std::nullopt;
            continue;
        }
        const auto line = content_of(std::string_view(text_).substr(start_, searched_ - start_));
        start_ = ++searched_;
        if (*end == '\r' && text_[start_] == '\n') start_ = ++searched_;
        ++number_;
        if (!line.empty()) return line;
    }
}

std::string_view TextLines::rest() const {
    return content_of(std::string_view(text_).substr(start_));
}

}  // namespace ranktop::store
