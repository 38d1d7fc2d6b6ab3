#include "view/tui/terminal/grid.hpp"

#include <algorithm>

namespace ranktop::tui {

Line fitted(const Line& line, int width, const Glyphs& glyphs) {
    auto cut = line.cut_end(width, glyphs);
    cut.pad_to(width);
    return cut;
}

Line spread(const Line& left, const Line& right, int width, const Glyphs& glyphs) {
    if (right.empty()) return fitted(left, width, glyphs);
    const auto edge = right.cut_end(std::max(width - left.width() - 1, width / 2), glyphs);
    return left.cut_end(width - edge.width() - 1, glyphs).pad_to(width - edge.width()).add(edge);
}

Line inked(const Line& line, Ink ink) {
    Line painted;
    for (const auto& span : line.spans()) painted.add(span.text, {ink, span.style.bold});
    return painted;
}

}  // namespace ranktop::tui
