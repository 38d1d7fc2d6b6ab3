#include "base/embed.hpp"
#include "view/flame/flame_svg.hpp"

RANKTOP_EMBED(flame_js, RANKTOP_ASSETS "/flame.js")
RANKTOP_EMBED(flame_css, RANKTOP_ASSETS "/flame.css")

namespace ranktop {

std::string_view flame_script() {
    return {flame_js_begin, flame_js_end};
}

std::string_view flame_style() {
    return {flame_css_begin, flame_css_end};
}

}  // namespace ranktop
