#include "node/agent/source_blocks.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace ranktop::agent {
namespace {

constexpr std::size_t max_line_length = 400;
constexpr std::size_t max_lines_back = 400;
constexpr std::size_t max_blocks = 8;
constexpr std::size_t max_loop_lines = 16;

std::string shown(std::string_view line) {
    return std::string(trim(line).substr(0, max_line_length));
}

std::size_t indent_of(std::string_view line) {
    return line.find_first_not_of(whitespace);
}

/// Neither blank, a comment, nor the bracket that ends a header of several lines.
bool is_code(std::string_view line) {
    const auto text = trim(line);
    return !text.empty() && !text.starts_with("//") && !std::string_view("#!){").contains(text.front());
}

std::string first_word(std::string_view line) {
    auto text = trim(line);
    if (text.starts_with("async ")) text.remove_prefix(6);
    return lower_case(text.substr(0, text.find_first_of(" (:{")));
}

bool starts_loop(std::string_view line) {
    const auto word = first_word(line);
    return word == "while" || word == "for" || word == "do";
}

std::vector<std::string> loop_at(std::span<const std::string_view> lines, std::size_t header) {
    std::vector<std::string> loop{shown(lines[header])};
    for (const auto line : lines.subspan(header + 1, std::min(lines.size() - header - 1, max_lines_back))) {
        if (!is_code(line)) continue;
        if (indent_of(line) <= indent_of(lines[header])) break;
        if (loop.size() == max_loop_lines) return {};
        loop.push_back(shown(line));
    }
    return loop;
}

}  // namespace

SourceLine line_in_context(std::span<const std::string_view> lines, std::size_t index) {
    SourceLine line{.text = shown(lines[index])};
    bool in_loop = starts_loop(lines[index]);
    if (in_loop) line.loop = loop_at(lines, index);
    auto indent = indent_of(lines[index]);
    for (auto above = index; above-- > index - std::min(index, max_lines_back) && indent > 0;) {
        if (!is_code(lines[above]) || indent_of(lines[above]) >= indent) continue;
        indent = indent_of(lines[above]);
        const auto word = first_word(lines[above]);
        if (word == "def" || word == "class" || line.blocks.size() == max_blocks) break;
        line.blocks.push_back(shown(lines[above]));
        if (starts_loop(lines[above]) && !std::exchange(in_loop, true)) line.loop = loop_at(lines, above);
    }
    return line;
}

}  // namespace ranktop::agent
