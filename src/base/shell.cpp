#include "base/shell.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/text.hpp"

namespace ranktop {
namespace {

bool needs_no_quotes(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte >= 0x80 || std::isalnum(byte) != 0 || std::string_view("_@%+=:,./-").contains(c);
}

std::string quote(const std::string& word) {
    if (!word.empty() && std::ranges::all_of(word, needs_no_quotes)) return word;
    return std::string("'").append(join(split(word, '\''), "'\\''")).append("'");
}

}  // namespace

std::string quote_command(std::span<const std::string> words) {
    std::vector<std::string> quoted;
    for (const auto& word : words) quoted.push_back(quote(word));
    return join(quoted, " ");
}

Result<std::vector<std::string>> split_command(std::string_view line) {
    std::vector<std::string> words;
    bool in_word = false;
    char open_quote = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        if (open_quote == 0 && whitespace.contains(c)) {
            in_word = false;
            continue;
        }
        if (!std::exchange(in_word, true)) words.emplace_back();
        const bool escapes =
            c == '\\' && i + 1 < line.size() &&
            (open_quote == 0 || (open_quote == '"' && std::string_view("\"\\$`").contains(line[i + 1])));
        if (escapes) {
            words.back() += line[++i];
        } else if (open_quote != 0 && c == open_quote) {
            open_quote = 0;
        } else if (open_quote == 0 && (c == '\'' || c == '"')) {
            open_quote = c;
        } else {
            words.back() += c;
        }
    }
    if (open_quote != 0) return fail("a quote is not closed in: " + std::string(line));
    return words;
}

}  // namespace ranktop
