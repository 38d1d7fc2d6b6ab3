#include "node/native/call_frames.hpp"

#include <algorithm>

namespace ranktop::native {
namespace {

using Place = UnwindRule::Place;
using target::Registers;

constexpr std::uint64_t max_entry_size = 1 << 20;
constexpr std::size_t max_indexed_entries = 1 << 20;
constexpr std::size_t max_expression_size = 256;
constexpr std::size_t max_expressions = 1024;
constexpr std::size_t max_remembered_rows = 64;

// DW_EH_PE_*
enum Encoding : std::uint8_t {
    absolute = 0x00,
    uleb = 0x01,
    udata2 = 0x02,
    udata4 = 0x03,
    udata8 = 0x04,
    sleb = 0x09,
    sdata2 = 0x0a,
    sdata4 = 0x0b,
    sdata8 = 0x0c,
    format_bits = 0x0f,
    pc_relative = 0x10,
    data_relative = 0x30,
    base_bits = 0x70,
};

// DW_CFA_*
enum Instruction : std::uint8_t {
    nop,
    set_loc,
    advance_loc1,
    advance_loc2,
    advance_loc4,
    offset_extended,
    restore_extended,
    undefined,
    same_value,
    in_register,
    remember_state,
    restore_state,
    def_cfa,
    def_cfa_register,
    def_cfa_offset,
    def_cfa_expression,
    expression,
    offset_extended_sf,
    def_cfa_sf,
    def_cfa_offset_sf,
    val_offset,
    val_offset_sf,
    val_expression,
    negate_ra_state = 0x2d,
    gnu_args_size = 0x2e,
    advance_loc = 0x40,
    offset = 0x80,
    restore = 0xc0,
};

std::uint64_t read_number(Cursor& cursor, std::uint8_t encoding) {
    switch (encoding & format_bits) {
        case absolute:
        case udata8:
        case sdata8: return cursor.get<std::uint64_t>();
        case uleb: return cursor.uleb();
        case udata2: return cursor.get<std::uint16_t>();
        case udata4: return cursor.get<std::uint32_t>();
        case sleb: return cursor.sleb();
        case sdata2: return cursor.get<std::int16_t>();
        case sdata4: return cursor.get<std::int32_t>();
        default: cursor.fail(); return 0;
    }
}

/// `origin` is the address of the cursor's first byte.
Address read_pointer(Cursor& cursor, std::uint8_t encoding, Address origin) {
    const Address base = (encoding & base_bits) == pc_relative ? origin + cursor.position() : 0;
    return base + read_number(cursor, encoding);
}

/// What the entries of many functions share: a CIE.
struct Common {
    std::uint64_t code_factor = 0;
    std::int64_t data_factor = 0;
    std::uint8_t encoding = absolute;
    bool has_augmentation = false;
    bool is_signal_frame = false;
    Bytes instructions;
};

/// An FDE.
struct Entry {
    Common common;
    Address start = 0;
    Address end = 0;
    Bytes instructions;
};

std::optional<Common> read_common(const Bytes& frames, std::uint64_t position) {
    Cursor cursor(frames.part(position, max_entry_size));
    const auto end = cursor.extent().end;
    if (cursor.get<std::uint32_t>() != 0) return std::nullopt;
    const auto version = cursor.byte();
    const auto augmentation = cursor.text();
    Common common{.code_factor = cursor.uleb(),
                  .data_factor = cursor.sleb(),
                  .has_augmentation = augmentation.starts_with('z'),
                  .is_signal_frame = augmentation.contains('S')};
    if ((version == 1 ? cursor.byte() : cursor.uleb()) != Registers::return_address) return std::nullopt;
    if (common.has_augmentation) {
        const auto size = cursor.uleb();
        const auto data_end = cursor.position() + size;
        for (const char letter : augmentation) {
            if (letter == 'R') common.encoding = cursor.byte();
            if (letter == 'L') cursor.byte();
            if (letter == 'P') read_number(cursor, cursor.byte());
        }
        cursor.seek(data_end);
    }
    if (!cursor || cursor.position() > end) return std::nullopt;
    common.instructions = frames.part(position + cursor.position(), end - cursor.position());
    return common;
}

std::optional<Entry> read_entry(const ElfImage::Section& frames, Address address) {
    const auto position = address - frames.address;
    const auto bytes = frames.bytes.part(position, max_entry_size);
    Cursor cursor(bytes);
    const auto end = cursor.extent().end;
    const auto link = position + cursor.position();
    const auto distance = cursor.get<std::uint32_t>();
    auto common = distance == 0 ? std::nullopt : read_common(frames.bytes, link - distance);
    if (!common) return std::nullopt;
    Entry entry{.common = std::move(*common)};
    entry.start = read_pointer(cursor, entry.common.encoding, address);
    entry.end = entry.start + read_number(cursor, entry.common.encoding);
    if (entry.common.has_augmentation) cursor.skip(cursor.uleb());
    if (!cursor || cursor.position() > end) return std::nullopt;
    entry.instructions = bytes.part(cursor.position(), end - cursor.position());
    return entry;
}

/// Runs an entry's instructions up to one address.
class Interpreter {
public:
    Interpreter(const Entry& entry, Address target)
        : entry_(entry), target_(target), location_(entry.start) {}

    std::optional<UnwindRule> run() {
        if (!run(entry_.common.instructions)) return std::nullopt;
        initial_ = rule_.row;
        if (!run(entry_.instructions)) return std::nullopt;
        rule_.function_start = entry_.start;
        rule_.function_end = entry_.end;
        rule_.is_signal_frame = entry_.common.is_signal_frame;
        return std::move(rule_);
    }

private:
    bool run(const Bytes& instructions) {
        Cursor cursor(instructions);
        while (cursor.has_more() && location_ <= target_) {
            const auto code = cursor.byte();
            const std::uint8_t operand = code & ~restore;
            switch (code & restore) {
                case advance_loc: advance(operand); break;
                case offset: set(operand, Place::at_offset, scaled(cursor.uleb())); break;
                case restore: reset(operand); break;
                default: step(code, cursor);
            }
        }
        return static_cast<bool>(cursor);
    }

    void step(std::uint8_t code, Cursor& cursor) {
        auto& row = rule_.row;
        switch (code) {
            case nop:
            case negate_ra_state: break;  // Return addresses lose their signatures in any case.
            case gnu_args_size: cursor.uleb(); break;
            case advance_loc1: advance(cursor.byte()); break;
            case advance_loc2: advance(cursor.get<std::uint16_t>()); break;
            case advance_loc4: advance(cursor.get<std::uint32_t>()); break;
            case remember_state:
                if (remembered_.size() == max_remembered_rows) cursor.fail();
                remembered_.push_back(row);
                break;
            case restore_state:
                if (remembered_.empty()) return cursor.fail();
                row = remembered_.back();
                remembered_.pop_back();
                break;
            case def_cfa_offset: row.offset = static_cast<std::int64_t>(cursor.uleb()); break;
            case def_cfa_offset_sf: row.offset = scaled(cursor.sleb()); break;
            case def_cfa_expression: row.expression = read_expression(cursor); break;
            default: step_on_register(code, cursor.uleb(), cursor);
        }
    }

    void step_on_register(std::uint8_t code, std::uint64_t number, Cursor& cursor) {
        switch (code) {
            case def_cfa: set_base(number, static_cast<std::int64_t>(cursor.uleb())); break;
            case def_cfa_sf: set_base(number, scaled(cursor.sleb())); break;
            case def_cfa_register: set_base(number, rule_.row.offset); break;
            case restore_extended: reset(number); break;
            case undefined: set(number, Place::undefined, 0); break;
            case same_value: set(number, Place::unchanged, 0); break;
            case in_register:
                set(number, Place::in_register, static_cast<std::int64_t>(cursor.uleb()));
                break;
            case offset_extended: set(number, Place::at_offset, scaled(cursor.uleb())); break;
            case offset_extended_sf: set(number, Place::at_offset, scaled(cursor.sleb())); break;
            case val_offset: set(number, Place::is_offset, scaled(cursor.uleb())); break;
            case val_offset_sf: set(number, Place::is_offset, scaled(cursor.sleb())); break;
            case expression: set(number, Place::at_expression, read_expression(cursor)); break;
            case val_expression: set(number, Place::is_expression, read_expression(cursor)); break;
            default: cursor.fail();
        }
    }

    void advance(std::uint64_t steps) { location_ += steps * entry_.common.code_factor; }

    [[nodiscard]] std::int64_t scaled(std::uint64_t factor) const {
        return static_cast<std::int64_t>(factor * entry_.common.data_factor);
    }

    void set(std::uint64_t number, Place::Kind kind, std::int64_t value) {
        if (number >= Registers::count) return;
        rule_.row.places[number] = {kind, value};
        if (location_ == entry_.start && number != Registers::return_address) rule_.is_fragment = true;
    }

    void reset(std::uint64_t number) {
        if (number < Registers::count) rule_.row.places[number] = initial_.places[number];
    }

    void set_base(std::uint64_t number, std::int64_t distance) {
        rule_.row.base = number;
        rule_.row.offset = distance;
        rule_.row.expression.reset();
        if (number == Registers::frame_pointer && rule_.frame_pointer_set == 0)
            rule_.frame_pointer_set = location_;
    }

    std::int64_t read_expression(Cursor& cursor) {
        const auto size = cursor.uleb();
        if (size > max_expression_size || rule_.expressions.size() == max_expressions) cursor.fail();
        auto& code = rule_.expressions.emplace_back();
        while (cursor && code.size() < size) code.push_back(cursor.get<char>());
        return std::ssize(rule_.expressions) - 1;
    }

    const Entry& entry_;
    Address target_;
    Address location_;
    UnwindRule rule_;
    UnwindRule::Row initial_;
    std::vector<UnwindRule::Row> remembered_;
};

struct TableRow {
    std::int32_t function, entry;
};

}  // namespace

CallFrames::CallFrames(const ElfImage& image) {
    const auto header = image.segment(PT_GNU_EH_FRAME);
    Cursor cursor(header.bytes);
    const auto [version, frames_encoding, count_encoding, table_encoding] =
        cursor.get<std::array<std::uint8_t, 4>>();
    const Address frames = read_pointer(cursor, frames_encoding, header.address);
    const auto count = read_number(cursor, count_encoding);
    if (cursor && version == 1 && table_encoding == (data_relative | sdata4)) {
        frames_ = {frames, image.at(frames)};
        table_ = {header.address, header.bytes.part(cursor.position(), count * sizeof(TableRow))};
    } else {
        frames_ = image.section(".eh_frame");
        index_entries();
    }
}

void CallFrames::index_entries() {
    Cursor cursor(frames_.bytes);
    for (std::size_t i = 0; i < max_indexed_entries && cursor.has_more(); ++i) {
        const Address address = frames_.address + cursor.position();
        if (const auto entry = read_entry(frames_, address)) index_.emplace_back(entry->start, address);
        cursor.seek(cursor.extent().end);
    }
    std::ranges::sort(index_);
}

/// The entry of the last function that starts at or before the address.
std::optional<Address> CallFrames::entry_near(Address address) const {
    if (!index_.empty()) {
        const auto after = std::ranges::upper_bound(index_, std::pair(address, UINT64_MAX));
        return after == index_.begin() ? std::nullopt : std::optional(std::prev(after)->second);
    }
    std::optional<Address> found;
    Cursor cursor(table_.bytes);
    for (std::uint64_t low = 0, high = table_.bytes.size() / sizeof(TableRow); low < high;) {
        const auto middle = low + (high - low) / 2;
        cursor.seek(middle * sizeof(TableRow));
        const auto row = cursor.get<TableRow>();
        if (table_.address + row.function <= address) {
            found = table_.address + row.entry;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

std::optional<UnwindRule> CallFrames::rule_at(Address address) const {
    const auto near = entry_near(address);
    const auto entry = near ? read_entry(frames_, *near) : std::nullopt;
    if (!entry || address < entry->start || address >= entry->end) return std::nullopt;
    return Interpreter(*entry, address).run();
}

}  // namespace ranktop::native
