#include "view/text/text_style.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace ranktop {
namespace {

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

int width_of_terminal(int descriptor) {
    winsize size{};
    return ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

bool locale_names_utf8() {
    for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
        const char* locale = std::getenv(name);
        if (locale == nullptr || *locale == '\0') continue;
        return ::strcasestr(locale, "utf-8") != nullptr || ::strcasestr(locale, "utf8") != nullptr;
    }
    return false;
}

bool colour_is_declined() {
    return !variable("NO_COLOR").empty();
}

TextStyle detect_text_style(int descriptor) {
    if (::isatty(descriptor) == 0) return {};
    const auto term = variable("TERM");
    const bool few_colours = !term.contains("256") && variable("COLORTERM").empty();
    return {.colour = !colour_is_declined() && !term.empty() && term != "dumb",
            .unicode = locale_names_utf8(),
            .width = width_of_terminal(descriptor),
            .colour_count = few_colours ? 8 : 256};
}

}  // namespace ranktop
