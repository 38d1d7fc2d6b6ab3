#include "node/native/dwarf_unit.hpp"

namespace ranktop::native {
namespace {

constexpr std::size_t max_abbreviations = 1 << 14;
constexpr std::size_t max_fields = 64;
constexpr int max_ranges = 1 << 16;

// DW_FORM_*
enum Form : std::uint16_t {
    addr = 0x01,
    block2 = 0x03,
    block4,
    data2,
    data4,
    data8,
    string,
    block,
    block1,
    data1,
    flag,
    sdata,
    strp,
    udata,
    ref_addr,
    ref1,
    ref2,
    ref4,
    ref8,
    ref_udata,
    indirect,
    sec_offset,
    exprloc,
    flag_present,
    strx,
    addrx,
    ref_sup4,
    strp_sup,
    data16,
    line_strp,
    ref_sig8,
    implicit_const,
    loclistx,
    rnglistx,
    ref_sup8,
    strx1,
    strx2,
    strx3,
    strx4,
    addrx1,
    addrx2,
    addrx3,
    addrx4,
    gnu_addr_index = 0x1f01,
    gnu_str_index,
    gnu_ref_alt = 0x1f20,
    gnu_strp_alt,
};

// DW_RLE_*
enum RangeKind : std::uint8_t {
    end_of_list,
    base_addressx,
    startx_endx,
    startx_length,
    offset_pair,
    base_address,
    start_end,
    start_length,
};

// DW_UT_*
enum UnitType : std::uint8_t { compile_unit = 1, partial_unit = 3, skeleton_unit = 4 };

/// By DW_AT_* number.
Attribute DebugEntry::* member_for(std::uint64_t attribute) {
    switch (attribute) {
        case 0x01: return &DebugEntry::sibling;
        case 0x03: return &DebugEntry::name;
        case 0x10: return &DebugEntry::lines;
        case 0x11: return &DebugEntry::low_pc;
        case 0x12: return &DebugEntry::high_pc;
        case 0x13: return &DebugEntry::language;
        case 0x1b: return &DebugEntry::directory;
        case 0x31:  // The abstract origin, or the specification.
        case 0x47: return &DebugEntry::origin;
        case 0x55: return &DebugEntry::ranges;
        case 0x58: return &DebugEntry::call_file;
        case 0x59: return &DebugEntry::call_line;
        case 0x6e:
        case 0x2007: return &DebugEntry::linkage_name;
        case 0x72: return &DebugEntry::string_base;
        case 0x73: return &DebugEntry::address_base;
        case 0x74: return &DebugEntry::range_base;
        default: return nullptr;
    }
}

bool is_address_index(std::uint16_t form) {
    return form == addrx || (form >= addrx1 && form <= addrx4);
}

}  // namespace

DwarfSections::DwarfSections(const ElfImage& image)
    : info(image.section(".debug_info").bytes),
      abbreviations(image.section(".debug_abbrev").bytes),
      lines(image.section(".debug_line").bytes),
      unit_ranges(image.section(".debug_aranges").bytes),
      ranges(image.section(".debug_ranges").bytes),
      range_lists(image.section(".debug_rnglists").bytes),
      addresses(image.section(".debug_addr").bytes),
      strings(image.section(".debug_str").bytes),
      line_strings(image.section(".debug_line_str").bytes),
      string_offsets(image.section(".debug_str_offsets").bytes) {}

std::unique_ptr<DwarfUnit> DwarfUnit::at(const DwarfSections& sections, std::uint64_t offset) {
    auto unit = std::make_unique<DwarfUnit>();
    Cursor cursor(sections.info, offset);
    unit->sections_ = &sections;
    unit->start_ = offset;
    unit->extent_ = cursor.extent();
    unit->version_ = cursor.get<std::uint16_t>();
    const bool is_typed = unit->version_ == 5;
    const auto type = is_typed ? cursor.byte() : std::uint8_t{compile_unit};
    auto address_size = is_typed ? cursor.byte() : 0;
    unit->unread_abbreviations_.emplace(sections.abbreviations, cursor.number(unit->extent_.offset_size));
    if (!is_typed) address_size = cursor.byte();
    if (type == skeleton_unit) cursor.skip(sizeof(std::uint64_t));
    if (unit->version_ < 2 || unit->version_ > 5 || address_size != sizeof(Address) ||
        (type != compile_unit && type != partial_unit && type != skeleton_unit))
        return nullptr;
    unit->root_ = unit->read_entry(cursor);
    unit->first_child_ = cursor.position();
    return cursor ? std::move(unit) : nullptr;
}

Cursor DwarfUnit::cursor(std::uint64_t position) const {
    return Cursor(sections_->info.part(0, extent_.end), position);
}

const DwarfUnit::Abbreviation* DwarfUnit::abbreviation(std::uint64_t code) {
    if (const auto known = abbreviations_.find(code); known != abbreviations_.end()) return &known->second;
    Cursor& cursor = *unread_abbreviations_;
    while (const auto next = cursor.uleb()) {
        Abbreviation read{.tag = cursor.uleb(), .has_children = cursor.byte() != 0};
        while (cursor) {
            const auto name = cursor.uleb();
            const auto form = cursor.uleb();
            if (form == 0) break;
            read.fields.push_back({member_for(name), form, form == implicit_const ? cursor.sleb() : 0});
            if (read.fields.size() > max_fields) cursor.fail();
        }
        if (!cursor || abbreviations_.size() == max_abbreviations) break;
        const auto place = abbreviations_.try_emplace(next, std::move(read)).first;
        if (next == code) return &place->second;
    }
    cursor.fail();
    return nullptr;
}

DebugEntry DwarfUnit::read_entry(Cursor& cursor) {
    const auto code = cursor.uleb();
    if (code == 0) return {};
    const auto* layout = abbreviation(code);
    if (layout == nullptr) {
        cursor.fail();
        return {};
    }
    DebugEntry entry{.tag = layout->tag, .has_children = layout->has_children};
    for (const auto& field : layout->fields) {
        auto attribute = read_attribute(cursor, field.form, extent_.offset_size);
        if (field.form == implicit_const) attribute.value = field.constant;
        if (field.member != nullptr) entry.*field.member = attribute;
    }
    return entry;
}

void DwarfUnit::skip_children(Cursor& cursor, const DebugEntry& entry) {
    const auto leaves_children_ahead = [&](const DebugEntry& parent) {
        const auto sibling = parent.has_children ? reference(parent.sibling) : std::nullopt;
        if (sibling <= cursor.position()) return parent.has_children;
        cursor.seek(*sibling);
        return false;
    };
    for (std::size_t depth = leaves_children_ahead(entry) ? 1 : 0; depth > 0 && cursor;) {
        const auto child = read_entry(cursor);
        if (child.tag == DebugEntry::end_of_children)
            --depth;
        else if (leaves_children_ahead(child))
            ++depth;
    }
}

Attribute DwarfUnit::read_attribute(Cursor& cursor, std::uint64_t form, std::size_t offset_size) const {
    if (form == indirect) form = cursor.uleb();
    const auto valued = [&](std::uint64_t value) {
        return Attribute{static_cast<std::uint16_t>(form), value};
    };
    const auto skipped = [&](std::uint64_t size) {
        cursor.skip(size);
        return valued(0);
    };
    switch (form) {
        case flag_present:
        case implicit_const: return valued(1);
        case data1:
        case flag:
        case ref1:
        case strx1:
        case addrx1: return valued(cursor.byte());
        case data2:
        case ref2:
        case strx2:
        case addrx2: return valued(cursor.get<std::uint16_t>());
        case strx3:
        case addrx3: return valued(cursor.number(3));
        case data4:
        case ref4:
        case ref_sup4:
        case strx4:
        case addrx4: return valued(cursor.get<std::uint32_t>());
        case addr:
        case data8:
        case ref8:
        case ref_sig8:
        case ref_sup8: return valued(cursor.get<std::uint64_t>());
        case sdata: return valued(cursor.sleb());
        case udata:
        case ref_udata:
        case strx:
        case addrx:
        case loclistx:
        case rnglistx:
        case gnu_addr_index:
        case gnu_str_index: return valued(cursor.uleb());
        case strp:
        case line_strp:
        case sec_offset:
        case strp_sup:
        case gnu_ref_alt:
        case gnu_strp_alt: return valued(cursor.number(offset_size));
        case ref_addr: return valued(cursor.number(version_ == 2 ? sizeof(Address) : offset_size));
        case data16: return skipped(16);
        case block1: return skipped(cursor.byte());
        case block2: return skipped(cursor.get<std::uint16_t>());
        case block4: return skipped(cursor.get<std::uint32_t>());
        case block:
        case exprloc: return skipped(cursor.uleb());
        case string: {
            const auto start = cursor.position();
            while (cursor.byte() != 0) continue;
            return valued(start);
        }
        default: cursor.fail(); return {};
    }
}

std::string DwarfUnit::text(Attribute attribute, const Bytes& holder) const {
    if (attribute.form == string) return holder.text_at(attribute.value);
    if (attribute.form == strp) return sections_->strings.text_at(attribute.value);
    if (attribute.form == line_strp) return sections_->line_strings.text_at(attribute.value);
    if (attribute.form != strx && (attribute.form < strx1 || attribute.form > strx4)) return {};
    Cursor offsets(sections_->string_offsets,
                   root_.string_base.value + attribute.value * extent_.offset_size);
    const auto offset = offsets.number(extent_.offset_size);
    return offsets ? sections_->strings.text_at(offset) : "";
}

std::optional<std::uint64_t> DwarfUnit::reference(Attribute attribute) const {
    if (attribute.form == ref_addr) return attribute.value;
    if (attribute.form >= ref1 && attribute.form <= ref_udata) return start_ + attribute.value;
    return std::nullopt;
}

Address DwarfUnit::address(Attribute attribute) const {
    return is_address_index(attribute.form) ? indexed_address(attribute.value) : attribute.value;
}

Address DwarfUnit::indexed_address(std::uint64_t index) const {
    return Cursor(sections_->addresses, root_.address_base.value + index * sizeof(Address)).get<Address>();
}

std::vector<AddressRange> DwarfUnit::ranges(const DebugEntry& entry) const {
    std::vector<AddressRange> found;
    if (entry.ranges.form == rnglistx) {
        const auto base = root_.range_base.value;
        Cursor offsets(sections_->range_lists, base + entry.ranges.value * extent_.offset_size);
        found = range_list(base + offsets.number(extent_.offset_size));
    } else if (entry.ranges) {
        found = version_ == 5 ? range_list(entry.ranges.value) : range_pairs(entry.ranges.value);
    } else if (entry.low_pc && entry.high_pc) {
        const Address start = address(entry.low_pc);
        const bool is_size = entry.high_pc.form != addr && !is_address_index(entry.high_pc.form);
        found.push_back({start, address(entry.high_pc) + (is_size ? start : 0)});
    }
    std::erase_if(found,
                  [](const AddressRange& range) { return range.start == 0 || range.end <= range.start; });
    return found;
}

std::vector<AddressRange> DwarfUnit::range_pairs(std::uint64_t position) const {
    std::vector<AddressRange> found;
    Cursor cursor(sections_->ranges, position);
    Address base = address(root_.low_pc);
    for (int i = 0; i < max_ranges; ++i) {
        const auto start = cursor.get<Address>();
        const auto end = cursor.get<Address>();
        if (start == 0 && end == 0) break;
        if (start == UINT64_MAX)
            base = end;
        else
            found.push_back({base + start, base + end});
    }
    return found;
}

std::vector<AddressRange> DwarfUnit::range_list(std::uint64_t position) const {
    std::vector<AddressRange> found;
    Cursor cursor(sections_->range_lists, position);
    Address base = address(root_.low_pc);
    const auto add_sized = [&](Address start) { found.push_back({start, start + cursor.uleb()}); };
    for (int i = 0; i < max_ranges; ++i) {
        switch (cursor.byte()) {
            case base_addressx: base = indexed_address(cursor.uleb()); break;
            case base_address: base = cursor.get<Address>(); break;
            case offset_pair: found.push_back({base + cursor.uleb(), base + cursor.uleb()}); break;
            case start_end: found.push_back({cursor.get<Address>(), cursor.get<Address>()}); break;
            case startx_endx:
                found.push_back({indexed_address(cursor.uleb()), indexed_address(cursor.uleb())});
                break;
            case startx_length: add_sized(indexed_address(cursor.uleb())); break;
            case start_length: add_sized(cursor.get<Address>()); break;
            default: return found;
        }
    }
    return found;
}

}  // namespace ranktop::native
