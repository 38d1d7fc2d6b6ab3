#include "base/embed.hpp"
#include "view/html/sections.hpp"

RANKTOP_EMBED(page_css, RANKTOP_ASSETS "/page.css")
RANKTOP_EMBED(page_js, RANKTOP_ASSETS "/page.js")

namespace ranktop::html {

std::string_view page_style() {
    return {page_css_begin, page_css_end};
}

std::string_view page_script() {
    return {page_js_begin, page_js_end};
}

}  // namespace ranktop::html
