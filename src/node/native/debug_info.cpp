#include "node/native/debug_info.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace ranktop::native {
namespace {

constexpr std::size_t max_covers = 1 << 20;
constexpr std::size_t max_units = 1 << 17;
constexpr std::size_t max_kept_units = 256;
constexpr std::size_t max_inlined_depth = 64;
constexpr std::size_t max_work = 1 << 22;  // Entries and ranges, for one question.
constexpr int max_origins = 8;

/// Its procedures may contain others. By DW_LANG_* number.
bool is_fortran(const DebugEntry& root) {
    constexpr std::uint64_t dialects[] = {0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d};
    return std::ranges::count(dialects, root.language.value) != 0;
}

template <typename Covers>
std::optional<std::uint64_t> position_covering(const Covers& covers, Address address) {
    const auto found =
        std::ranges::find_if(covers, [&](const auto& cover) { return cover.range.contains(address); });
    return found == covers.end() ? std::nullopt : std::optional(found->position);
}

bool any_contains(const std::vector<AddressRange>& ranges, Address address) {
    return std::ranges::any_of(ranges, [&](const auto& range) { return range.contains(address); });
}

}  // namespace

std::vector<SourcePlace> DebugInfo::places_of(Address address) {
    if (units_.size() > max_kept_units) units_.clear();
    Unit* unit = sections_.info.empty() ? nullptr : unit_covering(address);
    if (unit == nullptr) return {};
    if (!unit->lines) unit->lines.emplace(*unit->entries);

    std::vector<SourcePlace> places(1);
    const auto locate_last = [&](std::uint64_t file, std::uint64_t line) {
        places.back().file = unit->lines->path_of(file);
        if (line != 0 && line <= INT_MAX && !places.back().file.empty()) places.back().line = line;
    };
    for (const auto& call : inlined_calls(*unit, address)) {
        if (call.call_file) locate_last(call.call_file.value, call.call_line.value);
        places.push_back({.inlined_function = name_of(*unit, call)});
    }
    if (const auto position = unit->lines->position_of(address)) locate_last(position->file, position->line);
    const auto nameless =
        std::ranges::remove(places.begin() + 1, places.end(), "", &SourcePlace::inlined_function);
    places.erase(nameless.begin(), nameless.end());
    return places;
}

DebugInfo::Unit* DebugInfo::unit_at(std::uint64_t position) {
    const auto [place, is_new] = units_.try_emplace(position);
    Unit& unit = place->second;
    if (is_new) {
        unit.entries = DwarfUnit::at(sections_, position);
        if (unit.entries) unit.unindexed = unit.entries->first_child();
    }
    return unit.entries ? &unit : nullptr;
}

DebugInfo::Unit* DebugInfo::unit_covering(Address address) {
    if (!std::exchange(has_read_ranges_, true)) read_unit_ranges();
    // Clang leaves its units out of that table.
    if (!position_covering(covers_, address) && !std::exchange(has_scanned_ranges_, true)) scan_unit_ranges();
    const auto position = position_covering(covers_, address);
    return position ? unit_at(*position) : nullptr;
}

DebugInfo::Unit* DebugInfo::unit_holding(std::uint64_t position) {
    if (const auto after = units_.upper_bound(position); after != units_.begin()) {
        Unit& known = std::prev(after)->second;
        if (known.entries && known.entries->cursor(position).has_more()) return &known;
    }
    while (unit_starts_.back() <= position) {
        if (!list_next_unit()) return nullptr;
    }
    return unit_at(*std::prev(std::ranges::upper_bound(unit_starts_, position)));
}

bool DebugInfo::list_next_unit() {
    Cursor cursor(sections_.info, unit_starts_.back());
    const auto end = cursor.extent().end;
    if (!cursor || end <= unit_starts_.back() || unit_starts_.size() == max_units) return false;
    unit_starts_.push_back(end);
    return true;
}

void DebugInfo::read_unit_ranges() {
    constexpr std::uint64_t row_size = 2 * sizeof(Address);
    Cursor cursor(sections_.unit_ranges.part(0, max_covers * row_size));
    while (cursor.has_more()) {
        const auto start = cursor.position();
        const auto extent = cursor.extent();
        cursor.skip(sizeof(std::uint16_t));  // The version.
        const auto unit = cursor.number(extent.offset_size);
        cursor.skip(row_size - (cursor.position() - start) % row_size);
        while (cursor && cursor.position() < extent.end) {
            const auto address = cursor.get<Address>();
            const auto size = cursor.get<Address>();
            if (address != 0) covers_.push_back({{address, address + size}, unit});
        }
        cursor.seek(extent.end);
    }
}

void DebugInfo::scan_unit_ranges() {
    std::vector<std::uint64_t> listed(covers_.size());
    std::ranges::transform(covers_, listed.begin(), &Cover::position);
    std::ranges::sort(listed);
    while (list_next_unit()) continue;
    for (const auto start : unit_starts_) {
        if (covers_.size() >= max_covers) break;
        const auto unit =
            std::ranges::binary_search(listed, start) ? nullptr : DwarfUnit::at(sections_, start);
        if (!unit) continue;
        for (const auto& range : unit->ranges(unit->root())) covers_.push_back({range, start});
    }
}

std::optional<std::uint64_t> DebugInfo::find_function(Unit& unit, Address address) {
    if (const auto known = position_covering(unit.functions, address)) return known;
    DwarfUnit& entries = *unit.entries;
    const bool functions_nest = is_fortran(entries.root());
    auto cursor = entries.cursor(unit.unindexed);
    for (std::size_t work = 0; cursor.has_more() && work < max_work && unit.functions.size() < max_covers;
         ++work) {
        const auto position = cursor.position();
        const auto entry = entries.read_entry(cursor);
        const bool is_function = entry.tag == DebugEntry::function;
        if (entry.tag != DebugEntry::name_space && entry.tag != DebugEntry::fortran_module &&
            !(is_function && functions_nest))
            entries.skip_children(cursor, entry);
        if (!is_function) continue;
        const auto ranges = entries.ranges(entry);
        for (const auto& range : ranges) unit.functions.push_back({range, position});
        if (any_contains(ranges, address)) {
            unit.unindexed = cursor ? cursor.position() : UINT64_MAX;
            return position;
        }
    }
    unit.unindexed = UINT64_MAX;
    return std::nullopt;
}

/// Outermost first.
std::vector<DebugEntry> DebugInfo::inlined_calls(Unit& unit, Address address) {
    const auto function = find_function(unit, address);
    if (!function) return {};
    DwarfUnit& entries = *unit.entries;
    auto cursor = entries.cursor(*function);
    std::vector<DebugEntry> calls;
    // How many lists of children are open in the innermost function that is known to hold the address.
    std::size_t depth = entries.read_entry(cursor).has_children ? 1 : 0;
    for (std::size_t work = 0; depth > 0 && cursor && work < max_work && calls.size() < max_inlined_depth;
         ++work) {
        const auto entry = entries.read_entry(cursor);
        const auto ranges =
            entry.tag == DebugEntry::inlined_call ? entries.ranges(entry) : std::vector<AddressRange>{};
        work += ranges.size();
        if (any_contains(ranges, address)) {
            calls.push_back(entry);
            depth = entry.has_children ? 1 : 0;
        } else if (entry.tag == DebugEntry::end_of_children) {
            --depth;
        } else if (entry.tag == DebugEntry::lexical_block && entry.has_children) {
            ++depth;
        } else {
            entries.skip_children(cursor, entry);
        }
    }
    return calls;
}

std::string DebugInfo::name_of(const Unit& unit, DebugEntry entry) {
    std::string name;
    DwarfUnit* entries = unit.entries.get();
    for (int i = 0; i < max_origins; ++i) {
        // In C, a linkage name is an internal alias that says less than the name.
        auto symbol = entries->text(entry.linkage_name, sections_.info);
        if (symbol.starts_with("_Z") || symbol.contains("_MOD_")) return symbol;
        if (name.empty()) name = entries->text(entry.name, sections_.info);
        const auto origin = entries->reference(entry.origin);
        const Unit* holder = origin ? unit_holding(*origin) : nullptr;
        if (holder == nullptr) break;
        entries = holder->entries.get();
        auto cursor = entries->cursor(*origin);
        entry = entries->read_entry(cursor);
    }
    return name;
}

}  // namespace ranktop::native
