#include "view/text/markup.hpp"

#include "base/unicode.hpp"

namespace ranktop {

std::string escape_markup(std::string_view text) {
    const auto line = printable(text);
    std::string escaped;
    for (std::string_view rest = line; !rest.empty();) {
        switch (const char32_t character = take_utf8(rest).value_or(U'\ufffd')) {
            case U'&': escaped += "&amp;"; break;
            case U'<': escaped += "&lt;"; break;
            case U'>': escaped += "&gt;"; break;
            case U'"': escaped += "&quot;"; break;
            case U'\'': escaped += "&#39;"; break;
            // XML allows neither, even as a reference.
            case 0xfffe:
            case 0xffff: append_utf8(escaped, U'\ufffd'); break;
            default: append_utf8(escaped, character);
        }
    }
    return escaped;
}

}  // namespace ranktop
