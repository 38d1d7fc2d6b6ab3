#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ranktop {

/// Takes one character off the front of non-empty `text`. Invalid UTF-8 loses one byte and gives nothing.
std::optional<char32_t> take_utf8(std::string_view& text);

/// Appends U+FFFD for a surrogate or a value beyond Unicode.
void append_utf8(std::string& text, char32_t character);

/// Whether it is a control character or changes the direction of text.
bool steers_terminal(char32_t character);

/// Makes untrusted text safe for one line of a terminal. Control characters, direction overrides and invalid
/// bytes become visible escapes such as `\x1b`; a tab becomes a space.
std::string printable(std::string_view text);

}  // namespace ranktop
