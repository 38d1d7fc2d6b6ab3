#include "node/native/symbol_table.hpp"

#include <algorithm>
#include <tuple>

namespace ranktop::native {
namespace {

constexpr std::uint64_t max_symbols = 1 << 21;
constexpr int max_aliases = 64;

struct Candidate {
    std::string name;
    std::uint32_t size = 0;
    bool is_local = false;

    [[nodiscard]] bool is_better_than(const Candidate& other) const {
        const auto rank = [](const Candidate& one) {
            return std::tuple(one.size, one.name.find_first_not_of('_'), one.is_local, one.name.size());
        };
        // Of Fortran's spellings, the greater is the one in lower case.
        return other.name.empty() || std::pair(rank(*this), other.name) < std::pair(rank(other), name);
    }
};

}  // namespace

void SymbolTable::add(const ElfImage::Symbols& symbols) {
    Table table{.names = symbols.names};
    const auto count = std::min(symbols.entries.size() / sizeof(Elf64_Sym), max_symbols);
    table.functions.reserve(count);
    Cursor cursor(symbols.entries);
    for (std::uint64_t i = 0; i < count && cursor; ++i) {
        const auto symbol = cursor.get<Elf64_Sym>();
        const auto type = ELF64_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_NOTYPE) || symbol.st_shndx == SHN_UNDEF ||
            (symbol.st_size == 0 && type != STT_FUNC) || symbol.st_size > UINT32_MAX ||
            symbol.st_name > INT32_MAX)
            continue;
        table.functions.push_back({.start = symbol.st_value,
                                   .size = static_cast<std::uint32_t>(symbol.st_size),
                                   .name = symbol.st_name,
                                   .is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL});
    }
    tables_.push_back(std::move(table));
}

std::string SymbolTable::name_at(Address address, std::optional<Address> start) const {
    Candidate best;
    int aliases = 0;
    for (const auto& table : tables_) {
        for (const auto& function : table.functions) {
            const bool covers =
                function.size == 0 ? function.start == start : address - function.start < function.size;
            if (!covers || ++aliases > max_aliases) continue;
            auto name = table.names.text_at(function.name);
            name.erase(std::min(name.find('@'), name.size()));
            Candidate candidate{std::move(name), function.size, function.is_local != 0};
            if (!candidate.name.empty() && candidate.is_better_than(best)) best = std::move(candidate);
        }
    }
    return best.name;
}

}  // namespace ranktop::native
