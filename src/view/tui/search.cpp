#include "view/tui/search.hpp"

#include <algorithm>

#include "view/tui/terminal/grid.hpp"

namespace ranktop::tui {
namespace {

constexpr auto npos = std::string_view::npos;

char lower(char byte) {
    return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

}  // namespace

std::size_t Search::find_in(std::string_view text, std::size_t from) const {
    const auto found = std::ranges::search(text.substr(from), text_, {}, lower, lower);
    return found.empty() ? npos : static_cast<std::size_t>(found.begin() - text.begin());
}

bool Search::matches(const Frame& frame) const {
    const auto* source = snapshot_->source_of(frame);
    const auto place = frame.line ? frame.file + ":" + std::to_string(*frame.line) : frame.file;
    return find_in(frame.function) != npos || find_in(frame.qualified_name) != npos ||
           find_in(place) != npos || find_in(frame.library) != npos ||
           (source != nullptr && find_in(source->text) != npos);
}

std::optional<RowId> Search::match_in(const Row& row, bool backwards) const {
    if (text_.empty()) return std::nullopt;
    const bool is_text = row.id.kind == RowKind::text || row.id.kind == RowKind::variable;
    if (is_text && find_in(row.text.text()) != npos) return row.id;
    for (std::size_t step = 0; step < row.frames.size(); ++step) {
        const auto offset = backwards ? row.frames.size() - 1 - step : step;
        if (matches(*row.frames[offset])) return RowId{row.id.section, row.id.depth + offset, RowKind::frame};
    }
    return std::nullopt;
}

Line Search::highlight(const Line& line, const Row& row) const {
    if (row.id.kind != RowKind::remark && !match_in(row)) return line;
    const auto text = line.text();
    const auto cell_of = [&](std::size_t byte) {
        return Line(std::string_view(text).substr(0, byte)).width();
    };
    Line marked;
    const auto mark = [&](int first, int end) {
        marked.add(line.slice(marked.width(), first)).add(inked(line.slice(first, end), Ink::match));
    };
    for (auto at = find_in(text); at != npos; at = find_in(text, at + text_.size())) {
        mark(cell_of(at), cell_of(at + text_.size()));
    }
    if (marked.empty() && row.id.kind != RowKind::remark) {
        const int start = Line(row.guide).width();
        mark(start, start + 1);
    }
    return marked.add(line.slice(marked.width(), line.width()));
}

}  // namespace ranktop::tui
