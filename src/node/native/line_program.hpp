#pragma once

#include <optional>
#include <string>
#include <vector>

#include "node/native/dwarf_unit.hpp"

namespace ranktop::native {

/// The line table of a unit, which must outlive it. The table is decoded only as far as a question needs, and
/// what is kept of it is a bookmark every few hundred rows.
class LineProgram {
public:
    struct Position {
        std::uint64_t file;
        std::uint64_t line;
    };

    explicit LineProgram(const DwarfUnit& unit);

    std::optional<Position> position_of(Address address);

    /// Absolute if the compiler recorded enough. Empty if the table has no such file.
    [[nodiscard]] std::string path_of(std::uint64_t file) const;

private:
    struct File {
        Attribute name;
        std::uint64_t directory = 0;
    };
    /// The decoder after a row, or at the start of a sequence.
    struct State {
        std::uint64_t next = 0;  ///< The place of the next instruction.
        Address address = 0;
        Position position{.file = 1, .line = 1};
        bool is_row = false;
        bool is_discarded = false;  ///< In the sequence of a function that the linker dropped.
        bool ends_sequence = false;
    };
    struct Stretch {
        State start;
        AddressRange range;
    };

    void read_old_files(Cursor& cursor);
    std::vector<File> read_files(Cursor& cursor, std::size_t offset_size) const;
    std::optional<Position> decode_stretch(Cursor& cursor, State& state, Address wanted,
                                           AddressRange& range) const;
    void next_row(Cursor& cursor, State& state) const;
    static bool extended_step(Cursor& cursor, State& state);

    const DwarfUnit* unit_;
    Bytes bytes_;
    std::uint8_t address_step_ = 0;
    std::int8_t line_base_ = 0;
    std::uint8_t line_range_ = 0;
    std::vector<std::uint8_t> operand_counts_;  ///< By standard opcode.
    std::vector<File> directories_;
    std::vector<File> files_;
    std::vector<Stretch> stretches_;
    std::optional<State> unread_;
};

}  // namespace ranktop::native
