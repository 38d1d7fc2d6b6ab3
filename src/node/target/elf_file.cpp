#include "node/target/elf_file.hpp"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace ranktop::target {
namespace {

constexpr std::size_t max_files = 4096;
// Tables are read in pieces, and only this far, to bound memory and time.
constexpr std::size_t piece_size = std::size_t{96} << 10;
constexpr std::uint64_t max_table_size = std::uint64_t{64} << 20;
static_assert(piece_size % sizeof(Elf64_Sym) == 0);

/// Fewer than `count` where the file ends.
template <typename T>
std::vector<T> read_array(const Fd& file, std::uint64_t offset, std::size_t count) {
    std::vector<T> items(count);
    const ssize_t size = ::pread(file.get(), items.data(), count * sizeof(T), static_cast<off_t>(offset));
    items.resize(std::max<ssize_t>(size, 0) / sizeof(T));
    return items;
}

/// Each place in a string table that spells one of the names, with the index of that name.
std::map<std::uint64_t, std::size_t> locate_names(const Fd& file, const Elf64_Shdr& strings,
                                                  std::span<const std::string_view> names) {
    constexpr std::size_t overlap = 256;
    std::map<std::uint64_t, std::size_t> places;
    for (std::uint64_t start = 0; start < std::min(strings.sh_size, max_table_size); start += piece_size) {
        const auto size = std::min<std::uint64_t>(piece_size + overlap, strings.sh_size - start);
        const auto piece = read_array<char>(file, strings.sh_offset + start, size);
        if (piece.empty()) break;
        const std::string_view text(piece.data(), piece.size());
        for (std::size_t i = 0; i < names.size(); ++i) {
            const auto wanted = std::string(names[i]) + '\0';
            const auto at = text.find(wanted);
            for (auto next = at; next != std::string_view::npos; next = text.find(wanted, next + 1))
                places[start + next] = i;
        }
    }
    return places;
}

void find_symbols(const Fd& file, const Elf64_Shdr& symbols,
                  const std::map<std::uint64_t, std::size_t>& places, std::span<Address> found) {
    if (places.empty()) return;
    for (std::uint64_t start = 0; start < std::min(symbols.sh_size, max_table_size); start += piece_size) {
        const auto count = std::min<std::uint64_t>(piece_size, symbols.sh_size - start) / sizeof(Elf64_Sym);
        const auto piece = read_array<Elf64_Sym>(file, symbols.sh_offset + start, count);
        if (piece.empty()) break;
        for (const auto& symbol : piece) {
            const auto place = places.find(symbol.st_name);
            if (place != places.end() && symbol.st_shndx != SHN_UNDEF) found[place->second] = symbol.st_value;
        }
    }
}

}  // namespace

std::vector<Address> find_in_elf_file(const Fd& file, std::span<const std::string_view> names) {
    std::vector<Address> found(names.size());
    const auto headers = read_array<Elf64_Ehdr>(file, 0, 1);
    if (headers.empty()) return found;
    const auto& header = headers.front();
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return found;
    const auto sections = read_array<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
    if (header.e_shstrndx >= sections.size()) return found;

    const auto titles = locate_names(file, sections[header.e_shstrndx], names);
    for (const auto& section : sections) {
        const auto title = titles.find(section.sh_name);
        if (title != titles.end()) found[title->second] = section.sh_addr;
    }
    const auto symbols = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
    if (symbols != sections.end() && symbols->sh_link < sections.size())
        find_symbols(file, *symbols, locate_names(file, sections[symbols->sh_link], names), found);
    return found;
}

std::vector<Address> ElfFileIndex::find(const procfs::ProcessDir& process, const procfs::MappedFile& mapped) {
    // A deleted program can still be opened as `exe`.
    for (const auto& path : {"root" + mapped.path, std::string("exe")}) {
        struct stat status{};
        if (::fstatat(process.descriptor(), path.c_str(), &status, 0) != 0) continue;
        if (!S_ISREG(status.st_mode) || status.st_ino != mapped.inode) continue;
        const FileId id{status.st_dev, status.st_ino, status.st_size, status.st_mtime};
        {
            const std::scoped_lock lock(mutex_);
            if (const auto known = files_.find(id); known != files_.end()) return known->second;
        }
        const auto file = Fd::open(path, O_RDONLY | O_NONBLOCK, process.descriptor());
        if (!file) continue;
        auto found = find_in_elf_file(*file, names_);
        const std::scoped_lock lock(mutex_);
        if (files_.size() >= max_files) files_.clear();
        return files_[id] = std::move(found);
    }
    return std::vector<Address>(names_.size());
}

}  // namespace ranktop::target
