#pragma once

#include <string>
#include <vector>

#include "node/native/elf_image.hpp"

namespace ranktop::native {

/// The functions of one file.
class SymbolTable {
public:
    /// Makes one pass over the entries. Names stay in the file until they are asked for.
    void add(const ElfImage::Symbols& symbols);

    /// The symbol that covers the address, or of several the one that a programmer would have written:
    /// `poll` and `MPI_Barrier`, not `__poll` and `PMPI_Barrier`. Empty if there is none.
    /// A symbol that states no size, as in assembly, covers only the function that is known to `start` there.
    [[nodiscard]] std::string name_at(Address address, std::optional<Address> start) const;

private:
    struct Function {
        Address start;
        std::uint32_t size;
        std::uint32_t name : 31;
        std::uint32_t is_local : 1;
    };
    struct Table {
        std::vector<Function>
            functions;  ///< Unsorted: a job's stacks ask too few questions to repay sorting.
        Bytes names;
    };

    std::vector<Table> tables_;
};

}  // namespace ranktop::native
