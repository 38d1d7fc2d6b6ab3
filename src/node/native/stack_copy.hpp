#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "node/native/address_space.hpp"

namespace ranktop::native {

/// A copy of a thread's stack, made while the thread is held so that it can be unwound afterwards.
///
/// It takes the memory next to the stack pointer. A stack that is deep, has huge frames or continues on
/// another after a signal needs more, which it learns from the words that were asked for in vain.
class StackCopy {
public:
    /// Spares `take` its page faults, which a stopped thread would wait for.
    void prepare();
    void take(target::Memory& memory, const AddressSpace& space, Address stack_pointer);

    std::optional<std::uint64_t> word(Address address);
    /// As much of the range as was copied.
    [[nodiscard]] std::string_view bytes_of(AddressRange range) const;

    /// Ends the use of a copy. True if it `fell_short` for lack of a word that the next copy will have.
    bool finish(bool fell_short);

private:
    static constexpr std::size_t first_size = std::size_t{64} << 10;

    struct Piece {
        Address start = 0;
        std::size_t wanted = first_size;
        std::size_t size = 0;
        std::unique_ptr<std::byte[]> bytes;
        bool is_used = false;
    };

    static void fill(Piece& piece, target::Memory& memory, const AddressSpace& space);

    std::vector<Piece> pieces_ = std::vector<Piece>(1);  ///< The first follows the stack pointer.
    std::optional<Address> lacking_;
};

}  // namespace ranktop::native
