#include "base/typed_file.hpp"

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace ranktop {
namespace {

constexpr std::size_t max_file_size = std::size_t{16} << 20;

void append_plainly(std::string& text, char32_t character) {
    const bool invisible = character == 0xfeff || character == 0x200b || character == 0x1a;
    const bool space = character == 0xa0 || character == 0x202f || character == 0x3000;
    if (!invisible) append_utf8(text, space ? U' ' : character);
}

std::string decode(std::string_view bytes) {
    std::string text;
    const bool little_endian = bytes.starts_with("\xff\xfe");
    if (little_endian || bytes.starts_with("\xfe\xff")) {
        for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
            const auto low = static_cast<unsigned char>(bytes[little_endian ? 0 : 1]);
            const auto high = static_cast<unsigned char>(bytes[little_endian ? 1 : 0]);
            append_plainly(text, high << 8 | low);
        }
        return text;
    }
    while (!bytes.empty()) {
        const auto as_latin1 = static_cast<unsigned char>(bytes.front());
        append_plainly(text, take_utf8(bytes).value_or(as_latin1));
    }
    return text;
}

}  // namespace

Result<std::string> read_typed_file(const std::string& path) {
    const auto bytes = read_file(path, max_file_size);
    if (bytes) return decode(*bytes);
    if (bytes.error().code == EFBIG)
        return fail(path + " is larger than 16 MB", "check that it is the right file");
    return fail("cannot read " + bytes.error().cause, "check the path");
}

std::vector<TypedLine> typed_lines(std::string_view text) {
    std::vector<TypedLine> lines;
    for (int number = 1; !text.empty(); ++number) {
        const auto line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
        const auto content = trim(line.substr(0, line.find('#')));
        if (!content.empty()) lines.push_back({number, content});
    }
    return lines;
}

}  // namespace ranktop
