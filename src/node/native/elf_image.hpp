#pragma once

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

#include "node/native/bytes.hpp"
#include "node/target/memory.hpp"

namespace ranktop::native {

using target::Address;

/// A 64-bit program, library or debug file. Its addresses are the file's own, before relocation.
class ElfImage {
public:
    struct Section {
        Address address = 0;
        Bytes bytes;  ///< Empty if there is no such section.
    };
    struct Symbols {
        Bytes entries;
        Bytes names;
    };

    static std::optional<ElfImage> of_file(const Bytes& file);

    /// The image whose header is at `start` in a process's memory. It has no sections, as they are not
    /// loaded.
    static std::optional<ElfImage> of_memory(const Bytes& memory, Address start);

    /// The address of the code that is mapped from this page of the file.
    [[nodiscard]] std::optional<Address> address_of_code(std::uint64_t file_offset) const;

    /// The few instructions with which a program starts, if the address is among them. Older C libraries give
    /// them no unwind rules.
    [[nodiscard]] std::optional<Address> entry_point_near(Address address) const;

    /// From an address to the end of its segment.
    [[nodiscard]] Bytes at(Address address) const;
    [[nodiscard]] Section segment(std::uint32_t type) const;

    /// Inflated if need be.
    [[nodiscard]] Section section(std::string_view name) const;

    [[nodiscard]] Symbols all_symbols() const;
    [[nodiscard]] Symbols exported_symbols() const;

    /// Raw bytes. Empty if it has none.
    [[nodiscard]] std::string build_id() const;

private:
    bool read_segments(const Bytes& start);
    [[nodiscard]] Symbols symbols_in_section(std::uint32_t type) const;
    [[nodiscard]] Bytes dynamic_table(std::int64_t tag) const;
    [[nodiscard]] std::uint64_t export_count() const;

    Bytes bytes_;
    std::optional<Address> bias_;  ///< Set if the bytes are a process's memory.
    Elf64_Ehdr header_{};
    std::vector<Elf64_Phdr> segments_;
    std::vector<Elf64_Shdr> sections_;
    std::string section_names_;
};

}  // namespace ranktop::native
