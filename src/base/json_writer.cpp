#include "base/json_writer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/unicode.hpp"

namespace ranktop {
namespace {

bool is_plain(char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

void append_character(std::string& json, char32_t character) {
    if (character == U'"' || character == U'\\') {
        json.append(1, '\\').append(1, static_cast<char>(character));
    } else if (steers_terminal(character)) {
        json += fmt::format("\\u{:04x}", static_cast<unsigned>(character));
    } else {
        append_utf8(json, character);
    }
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
    open('"');
    json_.append(name).append("\":");
    return *this;
}

JsonWriter& JsonWriter::string(std::string_view text) {
    open('"');
    while (!text.empty()) {
        const auto plain = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
        json_.append(text.substr(0, plain));
        text.remove_prefix(plain);
        if (!text.empty()) append_character(json_, take_utf8(text).value_or(U'\ufffd'));
    }
    return close('"');
}

JsonWriter& JsonWriter::value(double number) {
    return std::isfinite(number) ? raw(fmt::format("{}", number)) : null();
}

JsonWriter& JsonWriter::seconds(double seconds) {
    return std::isfinite(seconds) ? raw(fmt::format("{:.3f}", seconds)) : null();
}

JsonWriter& JsonWriter::raw(std::string_view json) {
    if (after_value_) json_ += ',';
    json_ += json;
    after_value_ = true;
    return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
    if (after_value_) json_ += ',';
    json_ += bracket;
    after_value_ = false;
    return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
    json_ += bracket;
    after_value_ = true;
    return *this;
}

}  // namespace ranktop
