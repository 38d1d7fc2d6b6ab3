#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ranktop {

inline constexpr std::string_view whitespace = " \t\r\n\v\f";

std::string_view trim(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of separators, none of them empty.
std::vector<std::string_view> split_words(std::string_view text, std::string_view separators = whitespace);

/// What follows the last slash.
std::string_view base_name(std::string_view path);

/// What precedes the last slash. Empty if there is none.
std::string folder_of(std::string_view path);

/// What `name` means in the folder that holds `path`. An absolute one means itself.
std::string path_beside(std::string_view path, std::string_view name);

/// For ASCII letters.
std::string lower_case(std::string_view text);

/// "1 rank", "2 ranks".
std::string count_of(std::size_t count, std::string_view noun);

template <typename Strings>
std::string join(const Strings& pieces, std::string_view separator);

/// The integer that `text` spells in full, if it fits.
template <typename Integer>
std::optional<Integer> parse_number(std::string_view text, int base = 10);

template <typename Strings>
std::string join(const Strings& pieces, std::string_view separator) {
    std::string joined;
    std::string_view before;
    for (const auto& piece : pieces) {
        joined.append(before).append(piece);
        before = separator;
    }
    return joined;
}

template <typename Integer>
std::optional<Integer> parse_number(std::string_view text, int base) {
    Integer value{};
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
    return value;
}

}  // namespace ranktop
