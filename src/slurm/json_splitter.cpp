#include "slurm/json_splitter.hpp"

#include <fmt/core.h>

#include "slurm/records.hpp"

namespace ranktop::slurm {
namespace {

Result<> hand_over(std::string& text, std::size_t line, const std::function<Result<>(JsonValue)>& handler) {
    const auto parsed = JsonDocument::parse(text);
    text.clear();
    if (!parsed) {
        // The parser's own place counts from the start of this piece, and without its line breaks.
        const auto& cause = parsed.error().cause;
        return fail(fmt::format("the JSON that begins on line {} is faulty: {}", line,
                                cause.substr(cause.find(": ") + 2)),
                    "save it again, unedited");
    }
    auto outcome = handler(parsed->root());
    if (!outcome) outcome.error().cause.insert(0, fmt::format("line {}: ", line));
    return outcome;
}

}  // namespace

std::size_t JsonSplitter::take_string(std::string_view bytes) {
    std::size_t count = 0;
    while (in_string_ && count < bytes.size()) {
        const char byte = bytes[count++];
        in_string_ = escaped_ || byte != '"';
        escaped_ = !escaped_ && byte == '\\';
    }
    text().append(bytes.substr(0, count));
    return count;
}

void JsonSplitter::open(char bracket) {
    if (++depth_ == 1) document_line_ = line_;
    if (item_depth_ == 0 && bracket == '[' && depth_ <= 2 && list_depth_ == 0) {
        list_depth_ = depth_;
        const auto end = document_.rfind('"');
        const bool keyed = depth_ == 2 && end != std::string::npos && end > string_start_;
        key_ = keyed ? document_.substr(string_start_ + 1, end - string_start_ - 1) : "";
    } else if (item_depth_ == 0 && bracket == '{' && list_depth_ > 0 && depth_ == list_depth_ + 1) {
        document_ += '0';
        item_depth_ = depth_;
        item_line_ = line_;
    }
    text() += bracket;
}

Result<> JsonSplitter::close(char bracket) {
    text() += bracket;
    const int depth = depth_--;
    if (depth == list_depth_) list_depth_ = 0;
    if (depth == item_depth_) {
        item_depth_ = 0;
        return hand_over(item_, item_line_, [&](JsonValue item) { return handlers_.on_item(key_, item); });
    }
    return depth == 1 ? hand_over(document_, document_line_, handlers_.on_document) : Result<>();
}

Result<> JsonSplitter::feed(std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size();) {
        if (in_string_) {
            at += take_string(bytes.substr(at));
            continue;
        }
        const char byte = bytes[at++];
        if (byte == ' ') continue;
        if (byte == '\n') {
            ++line_;
        } else if (byte == '{' || (byte == '[' && (depth_ > 0 || document_line_ == 0))) {
            open(byte);
        } else if (depth_ == 0) {
            continue;  // Such as a prompt, whose bracket therefore opens no document but the first.
        } else if (byte == '}' || byte == ']') {
            RANKTOP_TRY(close(byte));
        } else {
            in_string_ = byte == '"';
            if (in_string_ && item_depth_ == 0) string_start_ = document_.size();
            text() += byte;
        }
    }
    if (item_.size() + document_.size() > max_record_bytes)
        return fail(fmt::format("line {}: a record is longer than 16 MB", line_),
                    "check that it is Slurm's output");
    return {};
}

Result<> JsonSplitter::finish() const {
    if (depth_ == 0) return {};
    return fail(fmt::format("the JSON breaks off on line {}", line_),
                "the file was cut short; save it again");
}

}  // namespace ranktop::slurm
