#include "node/native/line_program.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace ranktop::native {
namespace {

constexpr std::uint64_t max_table_size = std::uint64_t{256} << 20;
constexpr std::size_t max_files = 1 << 16;
constexpr std::size_t max_stretches = 1 << 18;
constexpr int rows_per_stretch = 256;
constexpr std::uint16_t inline_string_form = 0x08;

// DW_LNS_*, DW_LNE_* and DW_LNCT_*
enum Opcode : std::uint8_t {
    extended,
    copy,
    advance_pc,
    advance_line,
    set_file,
    const_add_pc = 8,
    fixed_advance_pc
};
enum ExtendedOpcode : std::uint8_t { end_sequence = 1, set_address };
enum Content : std::uint8_t { path_content = 1, directory_content };

std::string joined(const std::string& directory, const std::string& path) {
    return directory.empty() || path.starts_with('/') ? path : directory + '/' + path;
}

std::string without_dots(const std::string& path) {
    std::vector<std::string_view> parts;
    for (const auto part : split_words(path, "/")) {
        if (part == ".." && !parts.empty() && parts.back() != "..")
            parts.pop_back();
        else if (part != ".")
            parts.push_back(part);
    }
    return (path.starts_with('/') ? "/" : "") + join(parts, "/");
}

}  // namespace

LineProgram::LineProgram(const DwarfUnit& unit) : unit_(&unit) {
    if (!unit.root().lines) return;
    bytes_ = unit.sections().lines.part(unit.root().lines.value, max_table_size);
    Cursor cursor(bytes_);
    const auto extent = cursor.extent();
    bytes_ = bytes_.part(0, extent.end);
    const auto version = cursor.get<std::uint16_t>();
    if (version >= 5) cursor.skip(2);  // The sizes of an address and of a segment selector.
    const auto header_size = cursor.number(extent.offset_size);
    const auto program = cursor.position() + header_size;
    address_step_ = cursor.byte();
    cursor.skip(version >= 4 ? 2 : 1);  // Operations per instruction, and whether rows start as statements.
    line_base_ = cursor.get<std::int8_t>();
    line_range_ = cursor.byte();
    operand_counts_.resize(cursor.byte());
    for (std::size_t i = 1; i < operand_counts_.size(); ++i) operand_counts_[i] = cursor.byte();
    if (version >= 5) {
        directories_ = read_files(cursor, extent.offset_size);
        files_ = read_files(cursor, extent.offset_size);
    } else {
        read_old_files(cursor);
    }
    if (cursor && version >= 2 && version <= 5 && line_range_ != 0) unread_ = State{.next = program};
}

void LineProgram::read_old_files(Cursor& cursor) {
    // Before version 5 both lists count from 1.
    for (auto* list : {&directories_, &files_}) {
        list->emplace_back();
        for (auto start = cursor.position(); !cursor.text().empty(); start = cursor.position()) {
            if (list->size() == max_files) return cursor.fail();
            list->push_back({.name = {inline_string_form, start}});
            if (list == &directories_) continue;
            list->back().directory = cursor.uleb();
            cursor.uleb();  // The time and the size.
            cursor.uleb();
        }
    }
}

std::vector<LineProgram::File> LineProgram::read_files(Cursor& cursor, std::size_t offset_size) const {
    struct Column {
        std::uint64_t content, form;
    };
    std::vector<Column> columns(cursor.byte());
    for (auto& column : columns) column = {cursor.uleb(), cursor.uleb()};
    const auto count = cursor.uleb();
    if (count > max_files) cursor.fail();
    std::vector<File> files;
    while (cursor && files.size() < count) {
        auto& file = files.emplace_back();
        for (const auto& column : columns) {
            const auto attribute = unit_->read_attribute(cursor, column.form, offset_size);
            if (column.content == path_content) file.name = attribute;
            if (column.content == directory_content) file.directory = attribute.value;
        }
    }
    return files;
}

std::string LineProgram::path_of(std::uint64_t file) const {
    if (file >= files_.size()) return {};
    auto path = unit_->text(files_[file].name, bytes_);
    if (path.empty()) return {};
    const auto index = files_[file].directory;
    const auto directory = index < directories_.size() ? unit_->text(directories_[index].name, bytes_) : "";
    path = joined(directory, path);
    // From version 5, the first directory is that of the compilation itself.
    if (index != 0 || directory.empty())
        path = joined(unit_->text(unit_->root().directory, unit_->sections().info), path);
    return without_dots(path);
}

std::optional<LineProgram::Position> LineProgram::position_of(Address address) {
    for (auto [state, range] : stretches_) {
        if (!range.contains(address)) continue;
        Cursor cursor(bytes_, state.next);
        if (const auto found = decode_stretch(cursor, state, address, range)) return found;
    }
    if (!unread_) return std::nullopt;
    for (Cursor cursor(bytes_, unread_->next); cursor.has_more() && stretches_.size() < max_stretches;) {
        Stretch stretch{.start = *unread_};
        const auto found = decode_stretch(cursor, *unread_, address, stretch.range);
        if (stretch.range.start < stretch.range.end) stretches_.push_back(stretch);
        if (found) return found;
    }
    unread_.reset();
    return std::nullopt;
}

/// Also sets `range` to what the stretch covers.
std::optional<LineProgram::Position> LineProgram::decode_stretch(Cursor& cursor, State& state, Address wanted,
                                                                 AddressRange& range) const {
    std::optional<Position> found;
    range = {UINT64_MAX, 0};
    for (int i = 0; i < rows_per_stretch; ++i) {
        const State before = state;
        next_row(cursor, state);
        if (!cursor) break;
        if (before.is_row && !before.is_discarded) {
            range = {std::min(range.start, before.address), std::max(range.end, state.address)};
            if (wanted >= before.address && wanted < state.address) found = before.position;
        }
        if (state.ends_sequence) {
            state = {};
            break;
        }
    }
    state.next = cursor.position();
    return found;
}

void LineProgram::next_row(Cursor& cursor, State& state) const {
    const auto first_special = static_cast<unsigned>(operand_counts_.size());
    for (bool is_done = false; !is_done && cursor;) {
        const unsigned opcode = cursor.byte();
        if (opcode >= first_special) {
            state.address += Address{(opcode - first_special) / line_range_} * address_step_;
            state.position.line += line_base_ + static_cast<int>((opcode - first_special) % line_range_);
            break;
        }
        switch (opcode) {
            case extended: is_done = extended_step(cursor, state); break;
            case copy: is_done = true; break;
            case advance_pc: state.address += cursor.uleb() * address_step_; break;
            case advance_line: state.position.line += cursor.sleb(); break;
            case set_file: state.position.file = cursor.uleb(); break;
            case const_add_pc:
                state.address += Address{(255 - first_special) / line_range_} * address_step_;
                break;
            case fixed_advance_pc: state.address += cursor.get<std::uint16_t>(); break;
            default:
                for (int i = 0; i < operand_counts_[opcode]; ++i) cursor.uleb();
        }
    }
    state.is_row = true;
}

/// True if it ends a sequence.
bool LineProgram::extended_step(Cursor& cursor, State& state) {
    const auto size = cursor.uleb();
    const auto opcode = cursor.byte();
    if (opcode == set_address && size == 1 + sizeof(Address)) {
        state.address = cursor.get<Address>();
        if (!state.is_row) state.is_discarded = state.address == 0 || state.address == UINT64_MAX;
    } else {
        cursor.skip(size - 1);
    }
    state.ends_sequence = opcode == end_sequence;
    return state.ends_sequence;
}

}  // namespace ranktop::native
