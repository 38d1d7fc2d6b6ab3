#include "node/target/loaded_elf.hpp"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>

namespace ranktop::target {
namespace {

constexpr std::size_t max_segments = 64;
constexpr std::size_t max_dynamic_entries = 1024;
constexpr std::size_t max_chain = 1024;
constexpr std::size_t max_libraries = 4096;

std::uint64_t auxiliary_value(std::string_view auxv, std::uint64_t type) {
    for (Elf64_auxv_t entry; auxv.size() >= sizeof entry; auxv.remove_prefix(sizeof entry)) {
        std::memcpy(&entry, auxv.data(), sizeof entry);
        if (entry.a_type == type) return entry.a_un.a_val;
    }
    return 0;
}

}  // namespace

std::optional<LoadedElf> LoadedElf::main_program(PageCache& memory, std::string_view auxv) {
    // Linkers put the program headers in the page of the file header.
    const Address headers = auxiliary_value(auxv, AT_PHDR);
    return at(memory, headers - headers % PageCache::page_size);
}

std::optional<LoadedElf> LoadedElf::at(PageCache& memory, Address start) {
    const auto header = memory.get<Elf64_Ehdr>(start);
    if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64)
        return std::nullopt;
    std::optional<Address> bias;
    Address dynamic = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(header->e_phnum, max_segments); ++i) {
        const auto segment = memory.get<Elf64_Phdr>(start + header->e_phoff + i * sizeof(Elf64_Phdr));
        if (!segment) return std::nullopt;
        if (segment->p_type == PT_LOAD && !bias) bias = start - (segment->p_vaddr - segment->p_offset);
        if (segment->p_type == PT_DYNAMIC) dynamic = segment->p_vaddr;
    }
    if (!bias) return std::nullopt;
    return LoadedElf(*bias, dynamic == 0 ? 0 : *bias + dynamic);
}

Address LoadedElf::find_export(PageCache& memory, std::string_view name) const {
    if (const Address hashes = table(memory, DT_GNU_HASH)) return find_by_gnu_hash(memory, hashes, name);
    return find_by_elf_hash(memory, table(memory, DT_HASH), name);
}

bool LoadedElf::any_library(PageCache& memory, const std::function<bool(const LoadedElf&)>& accept) const {
    Address link = memory.pointer(table(memory, DT_DEBUG) + offsetof(r_debug, r_map));
    for (std::size_t i = 0; link != 0 && i < max_libraries; ++i) {
        const Address dynamic = memory.pointer(link + offsetof(link_map, l_ld));
        const Address bias = memory.pointer(link + offsetof(link_map, l_addr));
        if (dynamic != dynamic_ && accept({bias, dynamic})) return true;
        link = memory.pointer(link + offsetof(link_map, l_next));
    }
    return false;
}

Address LoadedElf::table(PageCache& memory, std::int64_t tag) const {
    for (std::size_t i = 0; i < max_dynamic_entries; ++i) {
        const auto entry = memory.get<Elf64_Dyn>(dynamic_ + i * sizeof(Elf64_Dyn));
        if (!entry || entry->d_tag == DT_NULL) break;
        if (entry->d_tag != tag) continue;
        // glibc relocates these entries in place, and musl does not.
        const Address value = entry->d_un.d_ptr;
        return value < bias_ && tag != DT_DEBUG ? value + bias_ : value;
    }
    return 0;
}

Address LoadedElf::definition(PageCache& memory, std::uint32_t index, std::string_view name) const {
    const auto symbol = memory.get<Elf64_Sym>(table(memory, DT_SYMTAB) + index * sizeof(Elf64_Sym));
    if (!symbol || symbol->st_shndx == SHN_UNDEF) return 0;
    return memory.holds_text(table(memory, DT_STRTAB) + symbol->st_name, name) ? bias_ + symbol->st_value : 0;
}

Address LoadedElf::find_by_gnu_hash(PageCache& memory, Address hashes, std::string_view name) const {
    struct Header {
        std::uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    };
    const auto header = memory.get<Header>(hashes);
    if (!header || header->bucket_count == 0) return 0;
    std::uint32_t hash = 5381;
    for (const unsigned char letter : name) hash = hash * 33 + letter;

    const Address buckets = hashes + sizeof(Header) + header->filter_words * sizeof(Address);
    const Address chains = buckets + header->bucket_count * sizeof hash;
    auto index = memory.get<std::uint32_t>(buckets + hash % header->bucket_count * sizeof hash).value_or(0);
    for (std::size_t i = 0; index != 0 && i < max_chain; ++i, ++index) {
        const auto link = memory.get<std::uint32_t>(chains + (index - header->first_symbol) * sizeof hash);
        if (!link) break;
        if ((*link | 1) == (hash | 1)) {
            if (const Address address = definition(memory, index, name)) return address;
        }
        if ((*link & 1) != 0) break;
    }
    return 0;
}

Address LoadedElf::find_by_elf_hash(PageCache& memory, Address hashes, std::string_view name) const {
    const auto word = [&](Address i) { return memory.get<std::uint32_t>(hashes + i * 4).value_or(0); };
    const Address bucket_count = word(0);
    if (bucket_count == 0) return 0;
    std::uint32_t hash = 0;
    for (const unsigned char letter : name) {
        hash = (hash << 4) + letter;
        hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    auto index = word(2 + hash % bucket_count);
    for (std::size_t i = 0; index != 0 && i < max_chain; ++i, index = word(2 + bucket_count + index)) {
        if (const Address address = definition(memory, index, name)) return address;
    }
    return 0;
}

}  // namespace ranktop::target
