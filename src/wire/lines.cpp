#include "wire/lines.hpp"

#include <utility>

#include "base/base64.hpp"
#include "base/text.hpp"

namespace ranktop::wire {
namespace {

constexpr std::size_t bytes_per_line =
    720;  // 960 in base64, which leaves room for the mark and srun's label.
constexpr std::size_t max_line_length = 4096;
constexpr std::size_t max_message_size = std::size_t{64} << 20;

/// What follows the mark and `kind`. Noise without a line end may come before them.
std::optional<std::string_view> after_mark(std::string_view line, char kind) {
    // Forwards, as that is many times quicker.
    auto mark = line.find(line_mark);
    for (auto next = mark; next != std::string_view::npos; next = line.find(line_mark, next + 1)) mark = next;
    if (mark == std::string_view::npos) return std::nullopt;
    line.remove_prefix(mark + line_mark.size());
    if (!line.starts_with(kind)) return std::nullopt;
    return trim(line.substr(1));
}

}  // namespace

std::string to_lines(std::string_view message) {
    std::string lines;
    do {
        const auto piece = message.substr(0, bytes_per_line);
        message.remove_prefix(piece.size());
        lines.append(line_mark).append(message.empty() ? "." : "+").append(encode_base64(piece)).append("\n");
    } while (!message.empty());
    return lines;
}

void LineSplitter::feed(std::string_view bytes, const std::function<void(std::string_view)>& on_line) {
    while (!bytes.empty()) {
        const auto end = bytes.find('\n');
        if (partial_.empty() && end <= max_line_length) {
            on_line(bytes.substr(0, end));
            bytes.remove_prefix(end + 1);
            continue;
        }
        partial_ += bytes.substr(0, end);
        if (partial_.size() > max_line_length) partial_.erase(0, partial_.size() - max_line_length);
        if (end == std::string_view::npos) return;
        on_line(partial_);
        partial_.clear();
        bytes.remove_prefix(end + 1);
    }
}

Result<std::optional<std::string>> MessageJoiner::add(std::string_view line) {
    const auto last = after_mark(line, '.');
    const auto piece = last ? last : after_mark(line, '+');
    if (!piece) return std::nullopt;
    const auto bytes = decode_base64(*piece);
    if (!bytes) return fail("a line was damaged on its way");
    if (partial_.size() + bytes->size() > max_message_size) return fail("a message is larger than 64 MB");
    partial_ += *bytes;
    if (!last) return std::nullopt;
    return std::exchange(partial_, {});
}

std::optional<std::string_view> notice_of(std::string_view line) {
    return after_mark(line, '!');
}

}  // namespace ranktop::wire
