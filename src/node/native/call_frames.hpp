#pragma once

#include <array>
#include <optional>
#include <vector>

#include "node/native/elf_image.hpp"
#include "node/target/processor.hpp"

namespace ranktop::native {

/// How to find a function's caller from one of its instructions. All is relative to the frame address, which
/// is the stack pointer before the call.
struct UnwindRule {
    /// Where the caller's value of a register is.
    struct Place {
        enum Kind { unchanged, undefined, at_offset, is_offset, in_register, at_expression, is_expression };
        Kind kind = unchanged;
        std::int64_t value = 0;  ///< An offset, a register, or an index into `expressions`.
    };
    struct Row {
        std::uint64_t base = 0;  ///< The frame address is this register plus `offset`,
        std::int64_t offset = 0;
        std::optional<std::size_t> expression;  ///< unless an expression gives it.
        std::array<Place, target::Registers::count> places;
    };

    Row row;
    std::vector<std::string> expressions;
    Address function_start = 0;
    Address function_end = 0;
    Address frame_pointer_set = 0;  ///< The instruction from which the frame pointer is the base, if any.
    bool is_fragment = false;       ///< A part split off a function, which begins with its frame in place.
    bool is_signal_frame = false;   ///< Its "caller" was interrupted, and made no call.
};

/// The call-frame information of one file, from `.eh_frame`.
class CallFrames {
public:
    explicit CallFrames(const ElfImage& image);

    /// Nothing if the file has no rule for the address, or a malformed one.
    [[nodiscard]] std::optional<UnwindRule> rule_at(Address address) const;

private:
    [[nodiscard]] std::optional<Address> entry_near(Address address) const;
    void index_entries();

    ElfImage::Section frames_;
    ElfImage::Section table_;  ///< The linker's sorted table, whose entries are relative to this address.
    std::vector<std::pair<Address, Address>> index_;  ///< In its absence: each function and its entry.
};

}  // namespace ranktop::native
