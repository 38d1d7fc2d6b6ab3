#include "node/native/elf_image.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

namespace ranktop::native {
namespace {

constexpr std::size_t max_headers = 1024;
constexpr std::size_t max_section_names = std::size_t{64} << 10;
constexpr std::size_t max_dynamic_size = std::size_t{64} << 10;
constexpr std::size_t max_notes_size = 4096;
constexpr std::uint32_t max_exports = 1 << 22;

template <typename Header>
std::vector<Header> read_headers(const Bytes& bytes, std::uint64_t offset, std::size_t count) {
    std::vector<Header> headers;
    for (Cursor cursor(bytes, offset); headers.size() < std::min(count, max_headers);) {
        const auto header = cursor.get<Header>();
        if (!cursor) break;
        headers.push_back(header);
    }
    return headers;
}

std::string build_id_in(const Bytes& notes) {
    const auto padded = [](std::uint64_t size) { return (size + 3) & ~std::uint64_t{3}; };
    for (Cursor cursor(notes); cursor.has_more();) {
        const auto note = cursor.get<Elf64_Nhdr>();
        const auto name = cursor.position();
        if (note.n_type == NT_GNU_BUILD_ID && notes.text_at(name) == ELF_NOTE_GNU)
            return notes.copy(name + padded(note.n_namesz), note.n_descsz);
        cursor.skip(padded(note.n_namesz) + padded(note.n_descsz));
    }
    return {};
}

}  // namespace

std::optional<ElfImage> ElfImage::of_file(const Bytes& file) {
    ElfImage image;
    if (!image.read_segments(file)) return std::nullopt;
    image.bytes_ = file;
    image.sections_ = read_headers<Elf64_Shdr>(file, image.header_.e_shoff, image.header_.e_shnum);
    if (image.header_.e_shstrndx < image.sections_.size()) {
        const auto& names = image.sections_[image.header_.e_shstrndx];
        image.section_names_ = file.copy(names.sh_offset, std::min(names.sh_size, max_section_names));
    }
    return image;
}

std::optional<ElfImage> ElfImage::of_memory(const Bytes& memory, Address start) {
    ElfImage image;
    if (!image.read_segments(memory.part(start))) return std::nullopt;
    const auto first = std::ranges::find(image.segments_, Elf64_Word{PT_LOAD}, &Elf64_Phdr::p_type);
    if (first == image.segments_.end()) return std::nullopt;
    image.bytes_ = memory;
    image.bias_ = start - (first->p_vaddr - first->p_offset);
    return image;
}

bool ElfImage::read_segments(const Bytes& start) {
    header_ = Cursor(start).get<Elf64_Ehdr>();
    if (std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 || header_.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    segments_ = read_headers<Elf64_Phdr>(start, header_.e_phoff, header_.e_phnum);
    return true;
}

std::optional<Address> ElfImage::address_of_code(std::uint64_t file_offset) const {
    static const auto page_mask = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE)) - 1;
    for (const auto& segment : segments_) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
            file_offset >= (segment.p_offset & ~page_mask) &&
            file_offset < segment.p_offset + segment.p_filesz)
            return segment.p_vaddr - segment.p_offset + file_offset;
    }
    return std::nullopt;
}

std::optional<Address> ElfImage::entry_point_near(Address address) const {
    const std::uint64_t max_entry_code_size = header_.e_machine == EM_AARCH64 ? 56 : 48;
    if (header_.e_entry == 0 || address - header_.e_entry >= max_entry_code_size) return std::nullopt;
    return header_.e_entry;
}

Bytes ElfImage::at(Address address) const {
    for (const auto& segment : segments_) {
        const auto within = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && within < segment.p_filesz)
            return bytes_.part(bias_ ? *bias_ + address : segment.p_offset + within,
                               segment.p_filesz - within);
    }
    return {};
}

ElfImage::Section ElfImage::segment(std::uint32_t type) const {
    const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
    if (found == segments_.end()) return {};
    return {found->p_vaddr, at(found->p_vaddr).part(0, found->p_filesz)};
}

ElfImage::Section ElfImage::section(std::string_view name) const {
    const auto found = std::ranges::find_if(sections_, [&](const Elf64_Shdr& section) {
        return section.sh_name < section_names_.size() && &section_names_[section.sh_name] == name;
    });
    if (found == sections_.end() || found->sh_type == SHT_NOBITS) return {};
    auto bytes = bytes_.part(found->sh_offset, found->sh_size);
    if ((found->sh_flags & SHF_COMPRESSED) == 0) return {found->sh_addr, std::move(bytes)};
    const auto packing = Cursor(bytes).get<Elf64_Chdr>();
    if (packing.ch_type != ELFCOMPRESS_ZLIB) return {};
    return {found->sh_addr, bytes.part(sizeof packing).inflated(packing.ch_size)};
}

ElfImage::Symbols ElfImage::all_symbols() const {
    return symbols_in_section(SHT_SYMTAB);
}

ElfImage::Symbols ElfImage::exported_symbols() const {
    if (auto symbols = symbols_in_section(SHT_DYNSYM); !symbols.entries.empty()) return symbols;
    return {dynamic_table(DT_SYMTAB).part(0, export_count() * sizeof(Elf64_Sym)), dynamic_table(DT_STRTAB)};
}

ElfImage::Symbols ElfImage::symbols_in_section(std::uint32_t type) const {
    const auto entries = std::ranges::find(sections_, type, &Elf64_Shdr::sh_type);
    if (entries == sections_.end() || entries->sh_link >= sections_.size()) return {};
    const auto& names = sections_[entries->sh_link];
    return {bytes_.part(entries->sh_offset, entries->sh_size), bytes_.part(names.sh_offset, names.sh_size)};
}

Bytes ElfImage::dynamic_table(std::int64_t tag) const {
    for (Cursor cursor(segment(PT_DYNAMIC).bytes.part(0, max_dynamic_size)); cursor.has_more();) {
        const auto entry = cursor.get<Elf64_Dyn>();
        if (entry.d_tag == DT_NULL) break;
        // glibc relocates these entries in place. musl does not, and nobody does for the vDSO.
        const Address value = entry.d_un.d_ptr;
        if (entry.d_tag == tag) return at(value >= bias_.value_or(0) ? value - bias_.value_or(0) : value);
    }
    return {};
}

/// Only the hash tables tell how long the loaded symbol table is.
std::uint64_t ElfImage::export_count() const {
    using Word = std::uint32_t;
    if (const auto hashes = dynamic_table(DT_HASH); !hashes.empty())
        return Cursor(hashes, sizeof(Word)).get<Word>();
    Cursor cursor(dynamic_table(DT_GNU_HASH));
    const auto [bucket_count, first_symbol, filter_words, filter_shift] = cursor.get<std::array<Word, 4>>();
    cursor.skip(filter_words * sizeof(Address));
    Word last = 0;
    for (Word i = 0; i < std::min(bucket_count, max_exports) && cursor; ++i)
        last = std::max(last, cursor.get<Word>());
    if (last < first_symbol) return 0;
    cursor.skip((last - first_symbol) * sizeof(Word));
    while (cursor && last < max_exports && (cursor.get<Word>() & 1) == 0) ++last;
    return std::uint64_t{last} + 1;
}

std::string ElfImage::build_id() const {
    if (const auto notes = section(".note.gnu.build-id").bytes; !notes.empty())
        return build_id_in(notes.part(0, max_notes_size));
    for (const auto& segment : segments_) {
        if (segment.p_type != PT_NOTE) continue;
        auto id = build_id_in(at(segment.p_vaddr).part(0, std::min(segment.p_filesz, max_notes_size)));
        if (!id.empty()) return id;
    }
    return {};
}

}  // namespace ranktop::native
