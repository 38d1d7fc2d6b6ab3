#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "node/native/line_program.hpp"

namespace ranktop::native {

/// Where an instruction is in one function's source.
struct SourcePlace {
    std::string inlined_function;  ///< Its symbol if known, else its name. Empty for the outermost function.
    std::string file;
    std::optional<int> line;
};

/// The DWARF of one file, read as questions come. Not thread-safe.
class DebugInfo {
public:
    explicit DebugInfo(const ElfImage& image) : sections_(image) {}
    DebugInfo(const DebugInfo&) = delete;
    DebugInfo& operator=(const DebugInfo&) = delete;

    /// The place in the function that holds the address, and then in each call inlined there, outermost
    /// first. Empty if DWARF does not cover the address.
    std::vector<SourcePlace> places_of(Address address);

private:
    /// Code, and the position in `.debug_info` of what describes it.
    struct Cover {
        AddressRange range;
        std::uint64_t position;
    };
    struct Unit {
        std::unique_ptr<DwarfUnit> entries;
        std::optional<LineProgram> lines;
        std::vector<Cover> functions;
        std::uint64_t unindexed = 0;  ///< Where the search for functions goes on.
    };

    Unit* unit_at(std::uint64_t position);
    Unit* unit_covering(Address address);
    Unit* unit_holding(std::uint64_t position);
    void read_unit_ranges();
    void scan_unit_ranges();
    bool list_next_unit();
    static std::optional<std::uint64_t> find_function(Unit& unit, Address address);
    static std::vector<DebugEntry> inlined_calls(Unit& unit, Address address);
    std::string name_of(const Unit& unit, DebugEntry entry);

    DwarfSections sections_;
    std::vector<Cover> covers_;
    bool has_read_ranges_ = false;
    bool has_scanned_ranges_ = false;
    std::vector<std::uint64_t> unit_starts_{0};  ///< The last is where the list goes on.
    std::map<std::uint64_t, Unit> units_;
};

}  // namespace ranktop::native
