#include "node/procfs/maps.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <climits>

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

/// The kernel's `procmap_query`, which older headers lack.
struct Question {
    enum Flag : std::uint64_t { executable = 0x04, shared = 0x08, or_next = 0x10 };

    std::uint64_t size = sizeof(Question);
    std::uint64_t wanted_flags, address;
    std::uint64_t start, end, flags, page_size, offset, inode;
    std::uint32_t device_major, device_minor, name_size, build_id_size;
    char* name;
    char* build_id;
};

std::optional<Question> ask(const Fd& maps, Question question) {
    if (::ioctl(maps.get(), _IOWR('f', 17, Question), &question) != 0) return std::nullopt;
    return question;
}

std::uint64_t header_of(const Fd& maps, const Question& code) {
    constexpr int max_segments = 8;
    std::uint64_t header = code.offset == 0 ? code.start : 0;
    auto start = code.start;
    for (int i = 0; i < max_segments; ++i) {
        const auto before = ask(maps, {.address = start - 1});
        if (!before || before->inode != code.inode || (header != 0 && before->offset != 0)) break;
        if (before->offset == 0) return before->start;
        start = before->start;
    }
    return header;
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

std::optional<MappingQuery> MappingQuery::open(const ProcessDir& process) {
    auto maps = Fd::open("maps", O_RDONLY, process.descriptor());
    if (!maps || !ask(*maps, {.wanted_flags = Question::or_next})) return std::nullopt;
    return MappingQuery(std::move(*maps));
}

std::optional<CodeMapping> MappingQuery::code_at(std::uint64_t address) const {
    std::string name(PATH_MAX, '\0');
    const auto code = ask(maps_, {.wanted_flags = Question::executable,
                                  .address = address,
                                  .name_size = PATH_MAX,
                                  .name = name.data()});
    if (!code) return std::nullopt;
    CodeMapping mapping{.start = code->start,
                        .end = code->end,
                        .offset = code->offset,
                        .inode = code->inode,
                        .path = name.substr(0, name.find('\0'))};
    if (mapping.path == vdso_path) mapping.header = code->start;
    if (code->inode != 0 && (code->flags & Question::shared) == 0) mapping.header = header_of(maps_, *code);
    return mapping;
}

std::optional<std::uint64_t> MappingQuery::end_of_mapping(std::uint64_t address) const {
    return ask(maps_, {.address = address}).transform([](const Question& answer) { return answer.end; });
}

}  // namespace ranktop::procfs
