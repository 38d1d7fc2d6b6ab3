#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "node/native/elf_image.hpp"

namespace ranktop::native {

struct DwarfSections {
    explicit DwarfSections(const ElfImage& image);

    Bytes info, abbreviations, lines, unit_ranges, ranges, range_lists, addresses;
    Bytes strings, line_strings, string_offsets;
};

struct AddressRange {
    Address start = 0;
    Address end = 0;

    [[nodiscard]] bool contains(Address address) const { return address >= start && address < end; }
};

/// An attribute as it is stored. Its unit can say what it means.
struct Attribute {
    std::uint16_t form = 0;  ///< 0 if it is absent.
    std::uint64_t value = 0;

    explicit operator bool() const { return form != 0; }
};

/// What we need of a debugging information entry.
struct DebugEntry {
    enum Tag : std::uint64_t {
        end_of_children = 0,
        lexical_block = 0x0b,
        inlined_call = 0x1d,
        fortran_module = 0x1e,
        function = 0x2e,
        name_space = 0x39,
    };

    std::uint64_t tag = end_of_children;
    bool has_children = false;
    Attribute sibling, name, linkage_name, origin, low_pc, high_pc, ranges, call_file, call_line;
    Attribute lines, directory, language, string_base, address_base, range_base;  ///< Of a unit's root.
};

/// One compilation unit of DWARF 2 to 5. The sections must outlive it.
class DwarfUnit {
public:
    /// Null if it is malformed.
    static std::unique_ptr<DwarfUnit> at(const DwarfSections& sections, std::uint64_t offset);

    [[nodiscard]] const DebugEntry& root() const { return root_; }
    [[nodiscard]] std::uint64_t first_child() const { return first_child_; }
    [[nodiscard]] const DwarfSections& sections() const { return *sections_; }

    /// Over `.debug_info`, up to the end of this unit.
    [[nodiscard]] Cursor cursor(std::uint64_t position) const;
    DebugEntry read_entry(Cursor& cursor);
    void skip_children(Cursor& cursor, const DebugEntry& entry);
    Attribute read_attribute(Cursor& cursor, std::uint64_t form, std::size_t offset_size) const;

    /// `holder` is what the attribute was read from.
    [[nodiscard]] std::string text(Attribute attribute, const Bytes& holder) const;
    /// A position in `.debug_info`. Nothing if it refers to another file.
    [[nodiscard]] std::optional<std::uint64_t> reference(Attribute attribute) const;
    /// Without those that the linker discarded.
    [[nodiscard]] std::vector<AddressRange> ranges(const DebugEntry& entry) const;

private:
    struct Abbreviation {
        struct Field {
            Attribute DebugEntry::* member;  ///< Null if we have no use for it.
            std::uint64_t form;
            std::int64_t constant;
        };
        std::uint64_t tag = 0;
        bool has_children = false;
        std::vector<Field> fields;
    };

    const Abbreviation* abbreviation(std::uint64_t code);
    [[nodiscard]] Address address(Attribute attribute) const;
    [[nodiscard]] Address indexed_address(std::uint64_t index) const;
    [[nodiscard]] std::vector<AddressRange> range_pairs(std::uint64_t position) const;
    [[nodiscard]] std::vector<AddressRange> range_list(std::uint64_t position) const;

    const DwarfSections* sections_ = nullptr;
    std::uint64_t start_ = 0;
    Cursor::Extent extent_{};
    int version_ = 0;
    std::uint64_t first_child_ = 0;
    DebugEntry root_;
    std::unordered_map<std::uint64_t, Abbreviation> abbreviations_;
    std::optional<Cursor> unread_abbreviations_;
};

}  // namespace ranktop::native
