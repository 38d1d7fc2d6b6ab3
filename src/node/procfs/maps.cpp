#include "node/procfs/maps.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::procfs {
namespace {

std::string_view take_word(std::string_view& line) {
    const auto word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(line.find_first_not_of(' ', word.size()), line.size()));
    return word;
}

struct Line {
    std::uint64_t start, end, offset, inode;
    std::string_view permissions, path;
};

/// All zero if it is malformed.
Line parse_line(std::string_view text) {
    const auto range = take_word(text);
    const auto permissions = take_word(text);
    const auto offset = parse_number<std::uint64_t>(take_word(text), 16);
    take_word(text);  // The device, which overlay file systems misreport.
    const auto inode = parse_number<std::uint64_t>(take_word(text));
    const auto start = parse_number<std::uint64_t>(range.substr(0, range.find('-')), 16);
    const auto end = parse_number<std::uint64_t>(range.substr(range.find('-') + 1), 16);
    if (!start || !end || !offset || !inode) return {};
    return {*start, *end, *offset, *inode, permissions, text};
}

}  // namespace

std::vector<MappedFile> parse_mapped_programs(std::string_view maps) {
    std::vector<MappedFile> programs;
    for (auto& mapping : parse_memory_layout(maps).code) {
        if (mapping.inode != 0 && mapping.header != 0 &&
            (programs.empty() || programs.back().start != mapping.header))
            programs.push_back({mapping.header, mapping.inode, std::move(mapping.path)});
    }
    return programs;
}

std::string CodeMapping::link() const {
    return fmt::format("map_files/{:x}-{:x}", start, end);
}

MemoryLayout parse_memory_layout(std::string_view maps) {
    MemoryLayout layout;
    Line first{};  // The latest private mapping of a file's start.
    for (const auto text : split(maps, '\n')) {
        const auto line = parse_line(text);
        const bool is_image = line.permissions.ends_with('p') && (line.inode != 0 || line.path == vdso_path);
        // lld maps the first page of a small file once more for its code.
        const bool continues = line.inode == first.inode && line.start == first.end &&
                               first.permissions == "r--p" && line.permissions.contains('x');
        if (is_image && line.offset == 0 && !continues) first = line;
        if (line.permissions.contains('w')) layout.ends.push_back(line.end);
        if (!line.permissions.contains('x')) continue;
        layout.code.push_back({.start = line.start,
                               .end = line.end,
                               .offset = line.offset,
                               .header = is_image && line.inode == first.inode ? first.start : 0,
                               .inode = line.inode,
                               .path = std::string(line.path)});
    }
    return layout;
}

}  // namespace ranktop::procfs
