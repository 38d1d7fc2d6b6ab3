#include "node/probe/embedded_text.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace ranktop::probe {
namespace {

constexpr std::uint64_t max_section_size = std::uint64_t{8} << 20;

std::string bytes_at(const Fd& file, std::uint64_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(::pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
    return bytes;
}

template <typename Record>
Record record_in(std::string_view bytes, std::size_t index) {
    Record record{};
    if ((index + 1) * sizeof record <= bytes.size())
        std::memcpy(&record, bytes.data() + index * sizeof record, sizeof record);
    return record;
}

/// NCCL's code for GPUs takes hundreds of megabytes, in sections of its own.
std::vector<Elf64_Shdr> sections_of_constants(const Fd& file) {
    const auto header = record_in<Elf64_Ehdr>(bytes_at(file, 0, sizeof(Elf64_Ehdr)), 0);
    std::vector<Elf64_Shdr> sections;
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
        const auto table = bytes_at(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
        const auto names = bytes_at(file, record_in<Elf64_Shdr>(table, header.e_shstrndx).sh_offset, 65536);
        for (std::size_t index = 0; index < header.e_shnum && sections.size() < 2; ++index) {
            const auto section = record_in<Elf64_Shdr>(table, index);
            const std::string_view name = section.sh_name < names.size() ? &names[section.sh_name] : "";
            if (name == ".rodata" || name == ".data") sections.push_back(section);
        }
    }
    if (sections.empty()) sections.push_back({.sh_offset = 0, .sh_size = max_section_size});
    return sections;
}

}  // namespace

std::string constants_of(const FileTree& files, const std::string& path) {
    const auto file = files.open(path);
    if (!file) return {};
    std::string constants;
    for (const auto& section : sections_of_constants(*file))
        constants += bytes_at(*file, section.sh_offset, std::min(section.sh_size, max_section_size));
    return constants;
}

std::string version_after(std::string_view constants, std::string_view marker) {
    for (auto at = constants.find(marker); at != std::string_view::npos;
         at = constants.find(marker, at + 1)) {
        const auto version = leading_version(constants.substr(at + marker.size(), 32));
        if (!version.empty()) return std::string(version);
    }
    return {};
}

std::string_view leading_version(std::string_view text) {
    text = text.substr(0, text.find_first_not_of("0123456789."));
    while (text.ends_with('.')) text.remove_suffix(1);
    return text.contains('.') && !text.starts_with('.') ? text : "";
}

}  // namespace ranktop::probe
