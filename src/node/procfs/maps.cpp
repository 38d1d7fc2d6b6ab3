#include "node/procfs/maps.hpp"

#include <algorithm>
#include <optional>

#include "base/text.hpp"

namespace ranktop::procfs {
namespace {

std::string_view take_word(std::string_view& line) {
    const auto word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(line.find_first_not_of(' ', word.size()), line.size()));
    return word;
}

}  // namespace

std::vector<MappedFile> parse_mapped_programs(std::string_view maps) {
    std::vector<MappedFile> programs;
    std::optional<MappedFile> latest;
    for (auto line : split(maps, '\n')) {
        const auto range = take_word(line);
        const auto permissions = take_word(line);
        const auto offset = parse_number<std::uint64_t>(take_word(line), 16);
        take_word(line);  // The device, which overlay file systems misreport.
        const auto inode = parse_number<std::uint64_t>(take_word(line)).value_or(0);
        const auto start = parse_number<std::uint64_t>(range.substr(0, range.find('-')), 16);
        if (!start || inode == 0 || !permissions.ends_with('p')) continue;

        if (offset == 0) latest = MappedFile{.start = *start, .inode = inode, .path = std::string(line)};
        if (latest && latest->inode == inode && permissions.contains('x')) {
            programs.push_back(std::move(*latest));
            latest.reset();
        }
    }
    return programs;
}

}  // namespace ranktop::procfs
